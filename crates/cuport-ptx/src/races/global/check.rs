//! Checks one access by a warp against the earlier accesses in a shadow, and records it there.
//!
//! `RaceCheck::enter` does that for one element. Most of the other code serves to call it less often,
//! by applying one lane's result to all the lanes whose elements have the same history.

use std::ops::Range;

use super::cached_update::CachedUpdate;
use super::history::{Event, History, NEVER, ResidentWarp};
use super::rules::{self, Distance, LaneAccess};
use super::shadow::{Mark, Marks, Shadow, shifted};
use crate::races::order::BlockOrder;
use crate::races::semantics::{Accessor, Scope};
use crate::registers::{ALL, LANES, Mask, Value, lanes};
use crate::vectors::vectorised;
use crate::{Hazard, Operation};

/// A conflict between one lane of the current access and an earlier access.
pub(crate) struct Race {
    pub(crate) hazard: Hazard,
    pub(crate) lane: usize,
    pub(crate) accessor: u32,
    /// The linear index of the earlier thread's block.
    pub(crate) block: u64,
    /// The linear index of the earlier thread within its block.
    pub(crate) thread: usize,
    pub(crate) is_same_warp: bool,
}

/// The race check of one access by a warp, while it is in progress.
pub(crate) struct RaceCheck<'a> {
    history: &'a mut History,
    order: &'a BlockOrder,
    accessors: &'a [Accessor],
    actor: ResidentWarp,
    event: Event,
    /// The mark of this access for lane 0.
    mark: Mark,
    /// The highest clock value at which a flag that this access read was written. The warp acquires
    /// it in `finish`.
    seen: u32,
    races: Vec<Race>,
}

impl<'a> RaceCheck<'a> {
    /// Starts to check an access by the lanes of `mask`, of which those in `changed` changed
    /// memory.
    #[inline(always)]
    pub(crate) fn new(
        history: &'a mut History,
        order: &'a BlockOrder,
        accessors: &'a [Accessor],
        actor: ResidentWarp,
        accessor: u32,
        (mask, changed): (Mask, Mask),
    ) -> Self {
        let unchanged = if changed == mask { 0 } else { !changed };
        let (index, event) = history.record(actor, order, accessor, mask, unchanged);
        let mark = index * LANES as Mark;
        Self { history, order, accessors, actor, event, mark, seen: 0, races: Vec::new() }
    }

    /// Checks an access in which all lanes use consecutive pieces of `size` bytes, from the offset
    /// `start` on. The allocation has `room` bytes.
    #[inline(always)]
    pub(crate) fn row(&mut self, shadow: &mut Shadow, room: u64, start: u64, size: u64) {
        let grain = shadow.fit(&mut self.history.expanded, room, size);
        if size == 1 << grain
            && let Some(line) = shadow.line((start >> grain) as usize)
        {
            let is_own = |mark: Mark| mark == 0 || self.is_own_warp(self.past(mark));
            if line[0] == 0 && is_own(line[1]) && self.side(&self.event, 0).is_plain_store() {
                *line = [self.mark, 0];
                return;
            } else if self.event.is_even() && line.iter().all(|&mark| self.past(mark).is_even()) {
                // The lanes are alike in all three events, so lane 0's result holds for every lane.
                *line = self.enter(*line, 0);
                return;
            }
        }
        match size == 1 << grain {
            true => self.straddle(shadow, (start >> grain) as usize, 0..LANES),
            false => self.scattered(shadow, room, ALL, size, |lane| start + lane as u64 * size),
        }
    }

    /// Checks `lanes`, which access consecutive elements from `first` on, and may cross from one
    /// line into the next. A run of elements with the same history is checked only once.
    #[inline(never)]
    fn straddle(&mut self, shadow: &mut Shadow, first: usize, lanes: Range<usize>) {
        let mut lane = lanes.start;
        while lane < lanes.end {
            let element = first + lane - lanes.start;
            let line = shadow.expanded(&mut self.history.expanded, element);
            let start = element % LANES;
            let [write, other] = self.history.expanded.lines[line][start];
            let (after, mut run) = (self.enter([write, other], lane), 1);
            let is_alike = self.event.is_even()
                && self.is_alike_for_all(write, lane)
                && self.is_alike_for_all(other, lane);
            let elements = &mut self.history.expanded.lines[line]
                [start..(start + lanes.end - lane).min(LANES)];
            if is_alike {
                // The lane numbers in the marks rise along a run, so it must end when one reaches
                // 31.
                let room = LANES - (write as usize % LANES).max(other as usize % LANES);
                let rest = elements.iter().zip(0..room).skip(1);
                run += rest
                    .take_while(|&(marks, step)| *marks == shifted([write, other], step))
                    .count();
            }
            elements[..run]
                .iter_mut()
                .zip(0..)
                .for_each(|(marks, step)| *marks = shifted(after, step));
            lane += run;
        }
    }

    /// Checks an access in which each lane of `mask` uses `size` bytes at `offset(lane)`. The
    /// allocation has `room` bytes.
    #[inline(always)]
    pub(crate) fn scattered(
        &mut self,
        shadow: &mut Shadow,
        room: u64,
        mask: Mask,
        size: u64,
        offset: impl Fn(usize) -> u64,
    ) {
        vectorised!({
            let grain = shadow.fit(&mut self.history.expanded, room, size);
            let follows = |lane: usize| offset(lane) == offset(lane.saturating_sub(1)) + size;
            let joined = mask & mask << 1 & bool::collect(follows);
            // In a block that is 8 or 16 threads wide, or in a partial row, the lanes form a few
            // long runs of consecutive elements, which `straddle` checks faster.
            if size == 1 << grain && 4 * (mask & !joined).count_ones() <= mask.count_ones() {
                for first in lanes(mask & !joined) {
                    let end = first + 1 + (joined >> first >> 1).trailing_ones() as usize;
                    self.straddle(shadow, (offset(first) >> grain) as usize, first..end);
                }
                return;
            }
            let (unchanged, first_mark, mut last) =
                (self.event.unchanged, self.mark, CachedUpdate::NONE);
            for lane in lanes(mask) {
                let (first, mark) = ((offset(lane) >> grain) as usize, first_mark + lane as Mark);
                for element in first..first + (size >> grain) as usize {
                    let line = shadow.expanded(&mut self.history.expanded, element);
                    let marks = &mut self.history.expanded.lines[line][element % LANES];
                    let [write, other] = *marks;
                    let outline = CachedUpdate::outline(write, other, lane, unchanged);
                    if outline == last.outline {
                        *marks = last.apply(write, other, mark);
                        continue;
                    }
                    let after = self.enter([write, other], lane);
                    self.history.expanded.lines[line][element % LANES] = after;
                    if self.is_alike_for_all(write, lane) && self.is_alike_for_all(other, lane) {
                        last = CachedUpdate::new(outline, [write, other, mark], after);
                    }
                }
            }
        })
    }

    /// Whether the check of `lane` against the access at `mark` also holds for the other lanes that
    /// meet the same event. It does not if that event's lanes differ in whether they changed
    /// memory, or if the order of the two accesses depends on which lanes of this warp have
    /// synchronised.
    #[inline(always)]
    fn is_alike_for_all(&self, mark: Mark, lane: usize) -> bool {
        let past = self.past(mark);
        past.is_even()
            && (!self.is_own_warp(past)
                || mark as usize % LANES == lane
                || self.history.time(self.actor, past) < self.order.barrier)
    }

    /// Ends the check, and returns the conflicts that it found.
    #[inline(always)]
    pub(crate) fn finish(self) -> Vec<Race> {
        if self.seen != 0 {
            self.history.acquire(self.actor, [self.seen; 2]);
        }
        self.races
    }

    #[inline(always)]
    fn past(&self, mark: Mark) -> &Event {
        &self.history.events[mark as usize / LANES]
    }

    #[inline(always)]
    fn changes(&self, lane: usize) -> bool {
        self.event.unchanged & 1 << lane == 0
    }

    #[inline(always)]
    fn side(&self, event: &Event, lane: usize) -> LaneAccess<'a> {
        LaneAccess {
            accessor: &self.accessors[event.accessor as usize],
            changes: event.unchanged & 1 << lane == 0,
        }
    }

    #[inline(always)]
    fn is_own_warp(&self, past: &Event) -> bool {
        (past.block, past.warp) == (self.event.block, self.event.warp)
    }

    /// Whether the access at `mark` is ordered before this lane's by program order, by a barrier,
    /// or by a synchronisation within the warp.
    #[inline(always)]
    fn is_synchronised(&self, mark: Mark, lane: usize) -> bool {
        let (past, other) = (self.past(mark), mark as usize % LANES);
        past.block == self.event.block && {
            let time = self.history.time(self.actor, past);
            time < self.order.barrier
                || (past.warp == self.event.warp
                    && (other == lane || time < self.order.synced(self.actor.warp, lane, other)))
        }
    }

    /// Whether a fence and a flag order `past` before this access.
    #[inline(always)]
    fn is_handed_over(&self, past: &Event) -> bool {
        let level = usize::from(past.block != self.event.block);
        past.released[level] != NEVER
            && past.released[level] <= self.history.acquired(self.actor)[level]
    }

    /// Checks one lane's access to an element, and returns the element's new marks.
    #[inline(always)]
    fn enter(&mut self, marks: Marks, lane: usize) -> Marks {
        let mark = self.mark + lane as Mark;
        let changes = self.changes(lane);
        let accessor = &self.accessors[self.event.accessor as usize];
        let is_counter = accessor.operation == Operation::Atomic
            && accessor.semantics.scope != Some(Scope::Block)
            && !accessor.semantics.is_used;
        match marks {
            [0, 0] if changes => [mark, 0],
            [0, 0] => [0, mark],
            // An atomic instruction can race with itself only if it has block scope. So no check is
            // needed when both earlier accesses came from this same instruction.
            [write, other]
                if is_counter
                    && marks.iter().all(|&past| {
                        past != 0 && self.past(past).accessor == self.event.accessor
                    }) =>
            {
                [if changes { mark } else { write }, other]
            }
            _ => self.weigh(marks, lane),
        }
    }

    #[inline(never)]
    fn weigh(&mut self, marks: Marks, lane: usize) -> Marks {
        let ([write, other], mark, now) =
            (marks, self.mark + lane as Mark, self.side(&self.event, lane));
        let semantics = &now.accessor.semantics;
        let kept = self.side(self.past(other), other as usize % LANES);
        let is_settled = other == 0 || self.is_synchronised(other, lane);
        let is_ordered = is_settled || self.is_handed_over(self.past(other));
        // The latest write needs no check if this thread already knows its value, because it is
        // ordered after an access that polled for that value or stored it again. The shadow keeps
        // only the last of the threads that polled a flag, so any volatile access to a polled flag
        // is let through as well.
        let has_polled = kept.accessor.semantics.polls && (is_ordered || semantics.volatile);
        let has_stored = (is_ordered || self.is_own_warp(self.past(other)))
            && kept.is_plain_store()
            && now.accessor.operation == Operation::Read;
        let knows_write = other != 0 && !kept.changes && (has_polled || has_stored);

        if write != 0 {
            // No barrier makes a texture's cache see a write.
            let is_guard = (semantics.is_texture
                || !(knows_write || self.is_synchronised(write, lane)))
                && self.check(write, lane) == Some(Hazard::Guard);
            if semantics.is_used && (now.is_atomic() || semantics.volatile || is_guard) {
                self.seen = self.seen.max(self.past(write).clock);
            }
        }
        if !is_settled && (now.changes || kept.changes) {
            self.check(other, lane);
        }

        // Besides the latest write, the element has room for only one access. Keep the one that a
        // later access is more likely to conflict with.
        if !now.changes {
            let weighs = kept.changes || (kept.accessor.semantics.is_data && !kept.is_atomic());
            let is_witness = semantics.polls || now.is_plain_store();
            let stays = match is_ordered || (knows_write && has_stored) {
                true => knows_write && !is_witness,
                false => {
                    weighs && !semantics.polls && other / LANES as Mark != mark / LANES as Mark
                }
            };
            [write, if stays { other } else { mark }]
        } else if now.is_plain_store() {
            [mark, 0]
        } else {
            let is_store = write != 0 && self.side(self.past(write), 0).is_plain_store();
            let moves = match is_store {
                // An exchange whose result is used has seen the store, as a thread that takes a
                // lock sees the store that gave it up. So that store need not be kept.
                true => !(semantics.swaps && semantics.is_used),
                false => write != 0 && (other == 0 || (is_ordered && !kept.is_plain_store())),
            };
            [mark, if moves { write } else { other }]
        }
    }

    /// Judges this lane's access against the one at `mark`, and records a `Race` if there is a
    /// hazard. The caller has found that `is_synchronised` does not order the two.
    #[inline(never)]
    fn check(&mut self, mark: Mark, lane: usize) -> Option<Hazard> {
        let (past, other) = (*self.past(mark), mark as usize % LANES);
        let distance = match () {
            () if mark / LANES as Mark == self.mark / LANES as Mark => Distance::Instruction,
            () if self.is_own_warp(&past) => Distance::Warp,
            () if past.block == self.event.block => Distance::Block,
            () => Distance::Grid,
        };
        let (is_far, acquired) = (distance == Distance::Grid, self.history.acquired(self.actor));
        let has_seen = acquired[usize::from(is_far)] >= past.clock;
        let hazard = rules::hazard(
            self.side(&past, other),
            self.side(&self.event, lane),
            distance,
            has_seen,
        )?;
        let needed = Some(if is_far { Scope::Device } else { Scope::Block });
        let hazard = match hazard {
            Hazard::Unordered
                if past.lock != 0
                    && past.lock == self.event.lock
                    && past.fenced.min(self.event.fenced) < needed =>
            {
                Hazard::LockWithoutFence
            }
            _ if self.is_handed_over(&past) => return None,
            Hazard::Unordered if is_far && past.released[0] <= acquired[0] => Hazard::NarrowFence,
            Hazard::Unordered if has_seen => Hazard::NoFence,
            hazard => hazard,
        };
        let is_same_warp = self.is_own_warp(&past);
        let is_known = |known: &Race| (known.accessor, known.hazard) == (past.accessor, hazard);
        // One clash for each accessor and hazard is enough, except for `Lockstep`. There
        // `report_global_race` needs every pair of lanes, to tell whether an update is lost.
        if hazard == Hazard::Lockstep || !self.races.iter().any(is_known) {
            let block = u64::from(past.block.wrapping_sub(1));
            let thread = usize::from(past.warp) * LANES + other;
            self.races.push(Race {
                hazard,
                lane,
                accessor: past.accessor,
                block,
                thread,
                is_same_warp,
            });
        }
        Some(hazard)
    }
}
