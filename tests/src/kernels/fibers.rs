//! Kernels that strain the CPU back end's fibers. Some have code that only the host compiles.

use cuport_kernel::{Global, Thread, kernel, shared};

#[cfg(not(target_arch = "nvptx64"))]
thread_local!(static CURRENT: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });

fn wait(t: Thread, how: u32, flag: &Global<u32>) {
    match how {
        0 => t.sync_threads(),
        1 => t.warp().sync(),
        2 if t.rank() == 0 => while flag.load_relaxed() == 0 {},
        2 => flag.store_relaxed(1),
        _ => {}
    }
}

/// Each thread keeps a number in a thread-local while it waits in the way `how`, if that is below 3.
#[kernel]
pub fn keep_in_thread_local(t: Thread, how: u32, flag: &Global<u32>, out: &[Global<u32>]) {
    #[cfg(not(target_arch = "nvptx64"))]
    let outer = CURRENT.replace(100 + t.rank());
    shared!(t, first_used_here: u32);
    first_used_here.store_relaxed(1);
    wait(t, how, flag);
    #[cfg(not(target_arch = "nvptx64"))]
    out[t.rank() as usize].set(CURRENT.replace(outer));
}

fn count<const N: usize>(keys: &[u32]) -> u32 {
    let mut counts = [0_u32; N];
    for &key in keys {
        counts[key as usize] += 1;
    }
    std::hint::black_box(std::hint::black_box(counts))[keys[0] as usize]
}

/// A GPU has room for this kernel's variables, but a debug build makes more copies of them.
#[kernel]
pub fn large_array(t: Thread, keys: &[u32], out: &[Global<u32>]) {
    let moved = |counts: [u32; 60_000]| [counts].map(|counts| counts);
    let mut counts = [0; 60_000];
    keys.iter().for_each(|&key| counts[key as usize] += 1);
    t.sync_threads();
    out[t.global_x()].set(moved(counts)[0][keys[0] as usize]);
}

#[kernel]
pub fn larger_on_the_host(_: Thread, keys: &[u32], out: &Global<u32>) {
    out.set(count::<{ if cfg!(target_arch = "nvptx64") { 8 } else { 1 << 19 } }>(keys));
}

/// The first warp votes again and again until the last, which has not started, has set the flag.
#[kernel]
pub fn vote_until_set(t: Thread, flag: &Global<u32>) {
    match t.rank() {
        ..32 => while !t.warp().any(flag.get() != 0) {},
        95 => flag.set(1),
        _ => {}
    }
}

struct Counted<'a>(&'a Global<u32>);

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.atomic_add(1);
    }
}

#[kernel]
pub fn fail_while_others_wait(t: Thread, dropped: &Global<u32>) {
    let _counted = Counted(dropped);
    t.sync_threads();
    assert!(t.rank() != 40);
    t.sync_threads();
    dropped.atomic_add(1000);
}

fn barrier_in_helper(t: Thread) {
    t.sync_threads();
}

/// Passes values round the block four times. The threads from `live` on end first. In the round `when`, those
/// from `who` on use a barrier that needs a stack.
#[kernel]
pub fn mixed_barriers(t: Thread, live: u32, when: u32, who: u32, out: &[Global<u32>]) {
    shared!(t, ring: [u32; 70]);
    let (rank, mut value) = (t.rank(), t.rank() + 100 * t.block_idx().x);
    if rank >= live {
        return;
    }
    for round in 0..4 {
        ring[rank as usize].set(value);
        if round == when && rank >= who {
            barrier_in_helper(t)
        } else {
            t.sync_threads()
        }
        value = ring[((rank + 1) % live) as usize].get();
        t.sync_threads();
    }
    out[t.global_x()].set(value);
}
