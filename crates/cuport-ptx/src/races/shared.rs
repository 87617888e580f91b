//! One shared array of a block. Beside its bytes it keeps shadows: the recent accesses to each
//! element, against which a new access is checked for races.

use std::collections::HashMap;

use super::order::{BlockOrder, Conflict, Epoch};
use super::semantics::Accessor;
use crate::Operation;
use crate::memory::Written;
use crate::registers::{ALL, LANES, Mask, Value, lanes, union};
use crate::vectors::vectorised;

const LONGEST_LOG: usize = 8192;

type Repeats = HashMap<usize, (Epoch, [Mask; LANES])>;

/// One instruction's access to the array, by all the active lanes of a warp.
#[derive(Clone, Copy)]
pub(crate) struct WarpAccess {
    pub(crate) offsets: [u32; LANES],
    /// The `Epoch` of lane 0.
    pub(crate) epoch: Epoch,
    pub(crate) mask: Mask,
    pub(crate) size: u8,
    pub(crate) is_read: bool,
    /// Whether the lanes access consecutive elements, in the order of the lanes.
    pub(crate) is_row: bool,
}

pub(crate) struct SharedArray {
    pub(crate) bytes: Vec<u8>,
    pub(crate) written: Written,
    pub(crate) steers: bool,
    /// For each granule, the three accesses that a later one is checked against: the latest write,
    /// the latest read, and an earlier read by another thread. For the third, a thread of another
    /// warp is preferred.
    shadows: [Vec<Epoch>; 3],
    /// For each granule, a write whose place an atomic has taken, so that the atomic does not hide it.
    /// It is empty until the array's first atomic.
    displaced: Vec<Epoch>,
    /// For a granule, a write and the lanes of each warp that have since stored its value again. Those read
    /// that value whether or not the write comes first.
    repeats: Repeats,
    /// The base-2 logarithm of the bytes in a granule, which is the unit that the shadows track. A
    /// granule is as wide as the narrowest access so far.
    granule: u32,
    last_write: u64,
    /// Reads that are not in the shadows yet. Between two barriers, most arrays are only read, and
    /// reads cannot race with each other. So they are only logged, and are entered into the shadows
    /// if a write comes before the next barrier or the log fills up.
    log: Vec<WarpAccess>,
}

impl SharedArray {
    pub(crate) fn new(size: usize) -> Self {
        Self {
            bytes: vec![0; size],
            written: Written::nothing(size),
            steers: false,
            shadows: Default::default(),
            displaced: Vec::new(),
            repeats: HashMap::new(),
            granule: u32::MAX,
            last_write: 0,
            log: Vec::new(),
        }
    }

    /// Whether a read can be logged instead of checked: nothing has written the array since the
    /// last barrier, and the log has room.
    #[inline(always)]
    pub(crate) fn is_quiet(&mut self, order: &BlockOrder) -> bool {
        if self.log.first().is_some_and(|oldest| oldest.epoch.time() < order.barrier) {
            self.log.clear();
        }
        self.last_write < order.barrier && self.log.len() < LONGEST_LOG
    }

    #[inline(always)]
    pub(crate) fn log(&mut self, read: WarpAccess) {
        self.log.push(read);
    }

    /// Records an access, and returns its races with earlier ones. `changes` holds the lanes that
    /// store a value other than the one that is already there.
    #[inline(always)]
    pub(crate) fn record(
        &mut self,
        order: &BlockOrder,
        accessors: &[Accessor],
        access: &WarpAccess,
        changes: Mask,
    ) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        if self.is_quiet(order) && access.is_read {
            self.log(*access);
            return conflicts;
        }
        if !self.log.is_empty() {
            let mut log = std::mem::take(&mut self.log);
            log.iter().for_each(|read| self.enter(order, accessors, read, 0, &mut Vec::new()));
            log.clear();
            self.log = log;
        }
        if !access.is_read {
            self.last_write = access.epoch.time();
        }
        // A store of the value that is there already can race only with a later change, as a read can.
        let semantics = &accessors[access.epoch.accessor()];
        let is_store =
            semantics.operation == Operation::Write && semantics.semantics.scope.is_none();
        let idle = if is_store { access.mask & !changes } else { 0 };
        for (mask, is_read) in [(access.mask & !idle, access.is_read), (idle, true)] {
            if mask != 0 {
                let part = WarpAccess { mask, is_read, ..*access };
                self.enter(order, accessors, &part, changes, &mut conflicts);
            }
        }
        conflicts
    }

    #[cold]
    fn refine(&mut self, granule: u32) {
        let (count, steps) = ((self.bytes.len() >> granule) + 1, self.granule - granule);
        self.repeats.clear();
        let displaced = Some(&mut self.displaced).filter(|it| !it.is_empty());
        for shadow in self.shadows.iter_mut().chain(displaced) {
            let coarse = |index: usize| shadow.get(index.unbounded_shr(steps)).copied();
            *shadow = (0..count).map(|index| coarse(index).unwrap_or_default()).collect();
        }
        self.granule = granule;
    }

    /// The fast path of `enter`, for lanes that access consecutive granules. It changes nothing and
    /// returns `None` if another thread has used one of them since the last barrier, or if 32
    /// granules would run past the end of the shadows.
    #[inline(always)]
    fn enter_row(&mut self, barrier: u64, access: &WarpAccess) -> Option<()> {
        vectorised!({
            let first = (access.offsets[0] >> self.granule) as usize;
            let [writes, reads, others] =
                self.shadows.each_mut().map(|all| all[first..].first_chunk_mut::<LANES>());
            let (writes, reads, others) = (writes?, reads?, others?);
            let rivalries = u64::collect(
                #[inline(always)]
                |lane| {
                    let own = access.epoch.in_lane(lane);
                    writes[lane].may_race(own, barrier)
                        | reads[lane].may_race(own, barrier)
                        | others[lane].may_race(own, barrier)
                },
            );
            let entered = if access.is_read { reads } else { writes };
            if access.mask == ALL {
                (union(|lane| rivalries[lane]) == 0).then_some(())?;
                for (lane, epoch) in entered.iter_mut().enumerate() {
                    *epoch = access.epoch.in_lane(lane);
                }
            } else {
                (bool::collect(|lane| rivalries[lane] != 0) & access.mask == 0).then_some(())?;
                for lane in lanes(access.mask) {
                    entered[lane] = access.epoch.in_lane(lane);
                }
            }
            Some(())
        })
    }

    #[inline(never)]
    fn enter(
        &mut self,
        order: &BlockOrder,
        accessors: &[Accessor],
        access: &WarpAccess,
        changes: Mask,
        conflicts: &mut Vec<Conflict>,
    ) {
        if access.size.ilog2() < self.granule {
            self.refine(access.size.ilog2());
        }
        let count = usize::from(access.size >> self.granule);
        let is_wide_row = access.is_row && count == 1 && access.mask.count_ones() > 8;
        let operation = accessors[access.epoch.accessor()].operation;
        if operation == Operation::Atomic {
            self.displaced.resize(self.shadows[0].len(), Epoch::default());
        }
        if is_wide_row
            && self.displaced.is_empty()
            && self.enter_row(order.barrier, access).is_some()
        {
            return;
        }
        let [writes, reads, others] = &mut self.shadows;
        let (reads, others) = (&mut reads[..writes.len()], &mut others[..writes.len()]);
        for lane in lanes(access.mask) {
            let (epoch, offset) = (access.epoch.in_lane(lane), access.offsets[lane]);
            let mut check = |earlier: Epoch| {
                if earlier.may_race(epoch, order.barrier) != 0 {
                    let conflict = Conflict { earlier, lane, offset: offset.into() };
                    note(order, accessors, epoch, conflict, conflicts);
                }
            };
            let first = (offset >> self.granule) as usize;
            for index in first..first + count {
                let (write, latest, other) = (writes[index], reads[index], others[index]);
                let displaced = self.displaced.get(index).copied().unwrap_or_default();
                if access.is_read {
                    let may_race = write.may_race(epoch, order.barrier) != 0;
                    if may_race
                        && !has_repeated(&mut self.repeats, index, [write, epoch], operation)
                    {
                        check(write);
                    }
                    if operation == Operation::Read {
                        check(displaced);
                    }
                    let other_is_better = other.time() >= order.barrier
                        && other.warp() != epoch.warp()
                        && latest.warp() == epoch.warp();
                    let stays = latest.thread() == epoch.thread() || other_is_better;
                    (reads[index], others[index]) = (epoch, if stays { other } else { latest });
                } else {
                    if changes & 1 << lane != 0 {
                        check(write);
                        check(displaced);
                    }
                    if let Some(kept) = self.displaced.get_mut(index) {
                        *kept = match operation {
                            Operation::Atomic => {
                                likelier_to_race(order, accessors, epoch, [write, displaced])
                            }
                            _ => Epoch::default(),
                        };
                    }
                    check(latest);
                    check(other);
                    writes[index] = epoch;
                }
            }
        }
    }
}

/// Whether the thread of `epoch` has stored the value of `write` to this granule again, now or before.
fn has_repeated(
    repeats: &mut Repeats,
    granule: usize,
    [write, epoch]: [Epoch; 2],
    operation: Operation,
) -> bool {
    let lane = 1 << (epoch.thread() % LANES);
    if operation == Operation::Write {
        let (known, repeaters) = repeats.entry(granule).or_default();
        if *known != write {
            (*known, *repeaters) = (write, [0; LANES]);
        }
        repeaters[epoch.warp()] |= lane;
    }
    repeats
        .get(&granule)
        .is_some_and(|(known, repeaters)| *known == write && repeaters[epoch.warp()] & lane != 0)
}

/// Which of two writes is worth keeping beside the atomic `epoch`. A later access is likeliest to race with a plain
/// store, and else with another warp.
fn likelier_to_race(
    order: &BlockOrder,
    accessors: &[Accessor],
    epoch: Epoch,
    [newer, older]: [Epoch; 2],
) -> Epoch {
    let worth = |earlier: Epoch| {
        let is_recent = earlier.time() >= order.barrier;
        let is_store = is_recent && accessors[earlier.accessor()].semantics.scope.is_none();
        (is_recent, is_store, earlier.warp() != epoch.warp(), earlier.thread() != epoch.thread())
    };
    if worth(older) > worth(newer) { older } else { newer }
}

/// Adds `conflict` if its accesses race. For each earlier instruction, the list keeps at most one
/// conflict within the warp and one with another warp.
#[inline(never)]
fn note(
    order: &BlockOrder,
    accessors: &[Accessor],
    epoch: Epoch,
    conflict: Conflict,
    conflicts: &mut Vec<Conflict>,
) {
    let kind = |earlier: Epoch| (earlier.accessor(), earlier.warp() == epoch.warp());
    if !conflicts.iter().any(|known| kind(known.earlier) == kind(conflict.earlier))
        && order.races(accessors, conflict.earlier, epoch)
    {
        conflicts.push(conflict);
    }
}
