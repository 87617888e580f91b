//! Decides whether two accesses to shared memory are ordered, or race.
//!
//! Each block has a logical clock, which advances when its threads synchronise. An access is
//! recorded as a `Epoch` with the current time. `BlockOrder` remembers when the threads last
//! synchronised, and so can tell whether an earlier `Epoch` is ordered before a later one.

use super::semantics::{ACCESSOR_BITS, Accessor};
use crate::registers::{ALL, LANES, Mask, lanes};

const THREAD_BITS: u32 = 10;
const THREADS: u64 = (1 << THREAD_BITS) - 1;

/// One thread's access, packed into a word. From the high bits down, it holds the block's logical
/// time, the index of the accessor (the instruction) and the thread. Zero stands for no access.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Epoch(u64);

impl Epoch {
    /// The `Epoch` of lane 0 of `warp`. `in_lane` gives those of the other lanes.
    #[inline(always)]
    pub(crate) fn new(time: u64, accessor: u32, warp: usize) -> Self {
        Self((time << ACCESSOR_BITS | u64::from(accessor)) << THREAD_BITS | (warp * LANES) as u64)
    }

    #[inline(always)]
    pub(crate) fn in_lane(self, lane: usize) -> Self {
        Self(self.0 + lane as u64)
    }

    #[inline(always)]
    pub(crate) fn time(self) -> u64 {
        self.0 >> (ACCESSOR_BITS + THREAD_BITS)
    }

    pub(crate) fn accessor(self) -> usize {
        (self.0 >> THREAD_BITS) as usize % (1 << ACCESSOR_BITS)
    }

    #[inline(always)]
    pub(crate) fn thread(self) -> usize {
        (self.0 & THREADS) as usize
    }

    #[inline(always)]
    pub(crate) fn warp(self) -> usize {
        self.thread() / LANES
    }

    fn lane(self) -> usize {
        self.thread() % LANES
    }

    /// Nonzero if this access and `later` are by different threads, and this one was made at or
    /// after the time `barrier`. Only such a pair can race.
    #[inline(always)]
    pub(crate) fn may_race(self, later: Self, barrier: u64) -> u64 {
        let is_recent = (self.time() as i64) >= barrier as i64;
        (self.0 ^ later.0) & THREADS & u64::from(is_recent).wrapping_neg()
    }
}

pub(crate) struct Conflict {
    pub(crate) earlier: Epoch,
    pub(crate) lane: usize,
    pub(crate) offset: u64,
}

/// The synchronisation within a block so far.
///
/// Logical time advances with each synchronisation, and keeps running when the next block starts.
/// The accesses that an earlier block left in the shadows are then older than the last barrier, so
/// they need not be cleared.
pub(crate) struct BlockOrder {
    pub(crate) now: u64,
    /// The time of the last barrier.
    pub(crate) barrier: u64,
    warps: Vec<WarpOrder>,
}

#[derive(Clone, Default)]
struct WarpOrder {
    /// The time when all lanes last synchronised.
    synced: u64,
    /// Everything that lane `b` did before the time `known[a][b]` is ordered before what lane `a`
    /// does now.
    known: Vec<[u64; LANES]>,
    released: u64,
    acquired: u64,
}

impl BlockOrder {
    pub(crate) fn new(warps: usize) -> Self {
        Self { now: 1, barrier: 1, warps: vec![WarpOrder::default(); warps] }
    }

    /// Whether the time has grown so large that it may soon overflow its bits in a `Epoch`.
    pub(crate) fn is_old(&self) -> bool {
        self.now > 1 << 32
    }

    fn tick(&mut self) -> u64 {
        self.now += 1;
        self.now
    }

    pub(crate) fn pass_barrier(&mut self) {
        self.barrier = self.tick();
    }

    pub(crate) fn sync_lanes(&mut self, warp: usize, members: Mask) {
        let now = self.tick();
        let warp = &mut self.warps[warp];
        if members == ALL {
            warp.synced = now;
            return;
        }
        warp.known.resize(LANES, [0; LANES]);
        let mut joined = [0; LANES];
        for lane in lanes(members) {
            joined
                .iter_mut()
                .zip(warp.known[lane])
                .for_each(|(time, known)| *time = known.max(*time));
            joined[lane] = now;
        }
        lanes(members).for_each(|lane| warp.known[lane] = joined);
    }

    /// Everything that lane `other` did before the returned time is ordered before what `lane` does
    /// now.
    #[inline]
    pub(crate) fn synced(&self, warp: usize, lane: usize, other: usize) -> u64 {
        let warp = &self.warps[warp];
        warp.known.get(lane).map_or(0, |times| times[other]).max(warp.synced)
    }

    /// Notes that `warp` has executed a fence, an atomic store or an atomic exchange.
    ///
    /// Locks and flags are tracked loosely: all that the warp has done so far counts as ordered
    /// before any warp that later reads a signal, whatever its address. That can miss a race, but
    /// never reports a false one.
    pub(crate) fn release(&mut self, warp: usize) {
        self.warps[warp].released = self.tick();
    }

    pub(crate) fn acquire(&mut self, warp: usize) {
        self.warps[warp].acquired = self.now;
    }

    /// Whether two accesses to the same bytes, of which one writes, race.
    #[inline]
    pub(crate) fn races(&self, accessors: &[Accessor], earlier: Epoch, later: Epoch) -> bool {
        earlier.may_race(later, self.barrier) != 0 && self.is_unordered(accessors, earlier, later)
    }

    fn is_unordered(&self, accessors: &[Accessor], earlier: Epoch, later: Epoch) -> bool {
        let (first, second) = (&self.warps[earlier.warp()], &self.warps[later.warp()]);
        let same_warp = earlier.warp() == later.warp();
        let semantics = [earlier, later].map(|epoch| &accessors[epoch.accessor()].semantics);
        let signalling =
            semantics.iter().all(|semantics| semantics.signals() || semantics.volatile)
                && semantics.iter().any(|semantics| {
                    semantics.signals() && !(same_warp && semantics.volatile && !semantics.polls)
                });
        let time = earlier.time();
        let synced = same_warp && time < self.synced(later.warp(), later.lane(), earlier.lane());
        let handed_over = time < first.released && time < second.acquired;
        !(signalling || synced || handed_over)
    }
}
