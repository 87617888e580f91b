//! Prefix sums over the threads of a warp and of a block, for values that restart where a run ends.

use cuport_kernel::{Flat, Shared, Thread};

use super::{WARP, WARPS, combine, identity};
use crate::numbers::Value;

/// A summary of consecutive items: the number of runs that end among them, and the combined value
/// of the items after the last of those ends. That run is still open.
#[derive(Clone, Copy, Flat)]
#[repr(C)]
pub(super) struct Stretch<V, const OP: usize> {
    pub(super) runs: u32,
    pub(super) open: V,
}

/// Shared memory in which each warp of a block leaves the `Stretch` of all its threads.
#[derive(Clone, Copy)]
pub(super) struct WarpTotals<'a, V: Value> {
    pub(super) runs: &'a Shared<[u32; WARPS]>,
    pub(super) open: &'a Shared<[V; WARPS]>,
}

impl<V: Value, const OP: usize> Stretch<V, OP> {
    #[inline(always)]
    pub(super) fn empty() -> Self {
        Self { runs: 0, open: identity::<V, OP>() }
    }

    /// The summary of these items followed by the `later` ones.
    #[inline(always)]
    pub(super) fn then(self, later: Self) -> Self {
        let open =
            if later.runs == 0 { combine::<V, OP>(self.open, later.open) } else { later.open };
        Self { runs: self.runs + later.runs, open }
    }

    /// Takes the stretch of a whole warp from its last lane. Returns the stretch of all earlier warps,
    /// and that of the whole block. A block must pass another barrier before it calls this again.
    #[inline(always)]
    pub(super) fn across_block(self, t: Thread, totals: WarpTotals<V>) -> [Self; 2] {
        let (thread, warp) = (t.thread_idx().x as usize, t.thread_idx().x as usize / WARP);
        if thread % WARP == WARP - 1 {
            totals.runs[warp].set(self.runs);
            totals.open[warp].set(self.open);
        }
        t.sync_threads();
        let (runs, open) = (totals.runs[thread % WARPS].get(), totals.open[thread % WARPS].get());
        let scan = t.warp().segments(WARPS as u32).scan(Self { runs, open }, Self::then);
        let before = if warp > 0 { scan.of(warp as u32 - 1) } else { Self::empty() };
        [before, scan.of(WARPS as u32 - 1)]
    }
}
