//! Which accesses to shared memory are ordered, and which conflict.

use crate::Operation;
use crate::registers::{ALL, LANES, Mask, lanes};

/// One thread's access.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Touch {
    /// The block's logical time. Zero stands for no access.
    pub(crate) time: u64,
    pub(crate) pc: u32,
    pub(crate) function: u32,
    pub(crate) thread: u16,
    pub(crate) operation: Operation,
    pub(crate) volatile: bool,
    /// An atomic access, or a volatile read that decides a branch: threads may signal with these.
    pub(crate) signals: bool,
}

impl Touch {
    pub(crate) const NONE: Self = Self {
        time: 0,
        pc: 0,
        function: 0,
        thread: 0,
        operation: Operation::Read,
        volatile: false,
        signals: false,
    };

    pub(crate) fn warp(&self) -> usize {
        usize::from(self.thread) / LANES
    }

    fn lane(&self) -> usize {
        usize::from(self.thread) % LANES
    }
}

pub(crate) struct Conflict {
    pub(crate) earlier: Touch,
    pub(crate) lane: usize,
    pub(crate) offset: u64,
}

/// The synchronisation within a block so far. Logical time advances with each event, and never
/// goes back, so what an earlier block left in the shadows is simply older than the last barrier.
pub(crate) struct Order {
    pub(crate) now: u64,
    /// The time of the last barrier.
    pub(crate) barrier: u64,
    warps: Vec<WarpOrder>,
}

#[derive(Clone, Default)]
struct WarpOrder {
    /// The time when all lanes last synchronised.
    synced: u64,
    /// `known[a][b]`: lane `a` is ordered after what lane `b` did before this time.
    known: Vec<[u64; LANES]>,
    released: u64,
    acquired: u64,
}

impl Order {
    pub(crate) fn new(warps: usize) -> Self {
        Self { now: 1, barrier: 1, warps: vec![WarpOrder::default(); warps] }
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

    /// The time before which all that lane `other` did is ordered before what `lane` does now.
    #[inline]
    pub(crate) fn synced(&self, warp: usize, lane: usize, other: usize) -> u64 {
        let warp = &self.warps[warp];
        warp.known.get(lane).map_or(0, |times| times[other]).max(warp.synced)
    }

    /// Locks and flags are followed loosely: a fence or an exchange releases all that its warp has
    /// done, to any warp that then reads a signal. That can miss a race, but invents none.
    pub(crate) fn release(&mut self, warp: usize) {
        self.warps[warp].released = self.tick();
    }

    pub(crate) fn acquire(&mut self, warp: usize) {
        self.warps[warp].acquired = self.now;
    }

    /// Whether two accesses to the same bytes, of which one writes, race.
    #[inline]
    pub(crate) fn races(&self, earlier: &Touch, later: &Touch) -> bool {
        earlier.time >= self.barrier
            && earlier.thread != later.thread
            && self.is_unordered(earlier, later)
    }

    fn is_unordered(&self, earlier: &Touch, later: &Touch) -> bool {
        let (first, second) = (&self.warps[earlier.warp()], &self.warps[later.warp()]);
        let same_warp = earlier.warp() == later.warp();
        let atomic = |touch: &Touch| touch.signals && !touch.volatile;
        let signalling = match same_warp {
            true => {
                (atomic(earlier) || atomic(later))
                    && [earlier, later].iter().all(|t| t.signals || t.volatile)
            }
            false => {
                (earlier.signals || later.signals)
                    && [earlier, later].iter().all(|t| t.signals || t.volatile)
            }
        };
        let synced =
            same_warp && earlier.time < self.synced(later.warp(), later.lane(), earlier.lane());
        let handed_over = earlier.time < first.released && earlier.time < second.acquired;
        !(signalling || synced || handed_over)
    }
}
