//! The example that opens the manual of `cuport-kernel`.

use cuport_kernel::{Global, Thread, kernel, shared};

/// Adds up `values`, in blocks of 256 threads.
#[kernel(max_threads = 256)]
pub fn sum(t: Thread, values: &[u32], total: &Global<u32>) {
    shared!(t, of_warps: [u32; 8]);
    let mut own = values.get(t.global_x()).copied().unwrap_or(0);
    for distance in [16, 8, 4, 2, 1] {
        own += t.warp().shuffle_down(own, distance);
    }
    if t.lane() == 0 {
        of_warps[t.rank() as usize / 32].set(own);
    }
    t.sync_threads();
    if t.rank() == 0 {
        total.atomic_add(of_warps.iter().map(|sum| sum.get()).sum());
    }
}
