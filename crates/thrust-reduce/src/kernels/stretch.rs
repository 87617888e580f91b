//! Prefix sums over the threads of a warp and of a block, for values that restart where a run ends.

use cuport_kernel::{Shared, Thread};

use super::{WARP, WARPS, combine, identity};
use crate::numbers::Value;

/// A summary of consecutive items: the number of runs that end among them, and the combined value
/// of the items after the last of those ends. That run is still open.
#[derive(Clone, Copy)]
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

    /// Passes it through a shuffle, as one word if it fits. `narrow` and `wide` are that shuffle for two types.
    #[inline(always)]
    fn moved(self, narrow: impl Fn(u32) -> u32, wide: impl Fn(u64) -> u64) -> Self {
        if size_of::<V>() > 4 {
            return Self { runs: narrow(self.runs), open: V::from_word(wide(self.open.to_word())) };
        }
        let word = wide(u64::from(self.runs) << 32 | self.open.to_word());
        Self { runs: (word >> 32) as u32, open: V::from_word(word) }
    }

    /// The stretch that `lane` of this warp holds.
    #[inline(always)]
    pub(super) fn in_lane(self, t: Thread, lane: u32) -> Self {
        self.moved(|runs| t.warp().shuffle(runs, lane), |word| t.warp().shuffle(word, lane))
    }

    /// Joins the stretches of this lane and of all lanes before it. Only the first `LANES` lanes of
    /// the warp get a meaningful result.
    #[inline(always)]
    pub(super) fn through_lane<const LANES: usize>(mut self, t: Thread) -> Self {
        for distance in (0..LANES.ilog2()).map(|step| 1 << step) {
            let before = self.moved(
                |runs| t.warp().shuffle_up(runs, distance),
                |word| t.warp().shuffle_up(word, distance),
            );
            if t.thread_idx().x % WARP as u32 >= distance {
                self = before.then(self);
            }
        }
        self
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
        let through = Self { runs, open }.through_lane::<WARPS>(t);
        let before = if warp > 0 { through.in_lane(t, warp as u32 - 1) } else { Self::empty() };
        [before, through.in_lane(t, WARPS as u32 - 1)]
    }
}
