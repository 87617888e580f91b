//! Passes each access to global memory on to `crate::races`, which checks it for races between
//! threads, and records it in the footprint that the host uses to find missing waits.

use super::offsets::{Offsets, Shape};
use super::view::NO_HINT;
use super::warp::LaneGroup;
use super::workers::GIVE_UP;
use super::{Grid, Launch, Runner, coordinates};
use crate::program::{Fixed, Lookup, Program, Transfer};
use crate::races::{Race, RaceCheck, ResidentWarp, Scope};
use crate::registers::{ALL, LANES, Mask, lanes};
use crate::vectors::vectorised;
use crate::{Access, Hazard, Memory, Operation, Other, Problem, Stop};

/// The offsets within an allocation that the lanes of an access used.
#[derive(Clone, Copy)]
pub(super) enum LaneOffsets<'o> {
    /// All 32 lanes used consecutive addresses, starting at this offset.
    Row(u64),
    Scattered(Mask, &'o Offsets),
}

impl<'o> LaneOffsets<'o> {
    #[inline(always)]
    pub(super) fn new(offsets: &'o Offsets, mask: Mask) -> Self {
        match (offsets.shape, mask) {
            (Shape::Row, ALL) => Self::Row(offsets.at(0) as u64),
            _ => Self::Scattered(mask, offsets),
        }
    }

    fn mask(self) -> Mask {
        match self {
            Self::Row(_) => ALL,
            Self::Scattered(mask, _) => mask,
        }
    }

    #[inline(always)]
    fn offset(self, lane: usize, size: u64) -> u64 {
        match self {
            Self::Row(start) => start + lane as u64 * size,
            Self::Scattered(_, offsets) => offsets.at(lane) as u64,
        }
    }
}

impl Program {
    /// The address of each allocation that the kernel's stores are known to point into.
    pub(super) fn targets(&self, launch: Launch<'_>, memory: &Memory) -> impl Iterator<Item = u64> {
        self.functions.iter().flat_map(|function| &function.targets).filter_map(move |&target| {
            let pointer = match target {
                Fixed::Constant(address) => address,
                Fixed::Parameter { offset, bytes: 8, .. } => {
                    u64::from_le_bytes(*launch.parameters.get(offset as usize..)?.first_chunk()?)
                }
                _ => return None,
            };
            Some(memory.nearest(pointer)?.base)
        })
    }
}

impl Grid<'_> {
    /// Gives a shadow to each of the kernel's targets. Reads of the other allocations are not recorded, which
    /// is the main reason why the race check is cheap.
    pub(super) fn watch_targets(&mut self) {
        for base in Vec::from_iter(self.program.targets(self.launch, &self.view.memory)) {
            self.view.find(base, NO_HINT).inspect(|&track| self.view.watch(track));
        }
    }
}

impl Runner<'_, '_> {
    pub(super) fn actor(&self) -> ResidentWarp {
        ResidentWarp { slot: self.block.slot, warp: self.warp.index }
    }

    pub(super) fn fence(&mut self, mask: Mask, scope: Scope) -> Result<(), Stop> {
        if scope > Scope::Block && self.grid.view.memory.is_shared() {
            return Err(GIVE_UP);
        }
        self.block.order.release(self.warp.index);
        self.grid.history.release(self.actor(), &self.block.order, scope);
        self.grid.history.fence_locks(self.actor(), mask, scope);
        self.grid.footprint.signals_host |= scope == Scope::System;
        self.warp.watch.senses.signals += 1;
        Ok(())
    }

    /// A faster `share` for a plain access in which all lanes form a row. Most such rows are the
    /// launch's first use of their line in the shadow, so they only need to be recorded, not
    /// checked.
    #[inline(always)]
    pub(super) fn share_row(
        &mut self,
        group: LaneGroup,
        transfer: &Transfer,
        index: usize,
        start: u64,
        changed: Mask,
    ) -> Result<(), Stop> {
        let actor = self.actor();
        let (history, track) = (&mut self.grid.history, &mut self.grid.view.tracks[index]);
        track.is_read |= transfer.operation() == Operation::Read;
        let shadow = track.shadow.as_mut().filter(|_| track.used.is_none() && !history.is_full());
        match shadow.and_then(|shadow| shadow.fresh_line(start, transfer.ty.bytes())) {
            Some(line) => {
                let (index, _) =
                    history.record(actor, &self.block.order, transfer.accessor, ALL, !changed);
                line[usize::from(transfer.operation() == Operation::Read)] = index * LANES as u32;
                Ok(())
            }
            None => self.share(group, transfer, index, LaneOffsets::Row(start), changed),
        }
    }

    /// Records an access to the allocation of track `index`, and reports any races. `changed` holds
    /// the lanes that changed memory.
    #[inline(always)]
    pub(super) fn share(
        &mut self,
        group: LaneGroup,
        transfer: &Transfer,
        index: usize,
        reach: LaneOffsets<'_>,
        changed: Mask,
    ) -> Result<(), Stop> {
        vectorised!({
            if self.grid.history.is_full() {
                self.make_room(group)?;
            }
            let (actor, mask, size, semantics) =
                (self.actor(), reach.mask(), transfer.size(), &transfer.semantics);
            let Grid { view, history, program, footprint, .. } = &mut *self.grid;
            let (track, operation) = (&mut view.tracks[index], transfer.operation());
            let (base, room) = (track.base, track.size);
            track.is_read |= operation == Operation::Read;
            footprint.polls |= semantics.polls;
            if let Some(used) = &mut track.used {
                let is_signal = semantics.volatile
                    || (semantics.scope.is_some() && operation != Operation::Atomic);
                match (reach, if operation == Operation::Read { mask } else { changed }) {
                    _ if is_signal => {}
                    (LaneOffsets::Row(start), ALL) => {
                        used.mark(operation, start, LANES as u64 * size)
                    }
                    (_, mask) => {
                        let offsets = lanes(mask).map(|lane| reach.offset(lane, size));
                        used.mark_each(operation, offsets, size)
                    }
                }
            }
            if track.shadow.is_none() && operation == Operation::Read {
                return Ok(());
            }

            let shadow = track.shadow.get_or_insert_default();
            let (order, accessors) = (&self.block.order, &program.accessors);
            let mut check = RaceCheck::new(
                history,
                order,
                accessors,
                actor,
                transfer.accessor,
                (mask, changed),
            );
            match reach {
                LaneOffsets::Row(start) => check.row(shadow, room, start, size),
                LaneOffsets::Scattered(mask, offsets) => {
                    check.scattered(shadow, room, mask, size, |lane| offsets.at(lane) as u64)
                }
            }
            let races = check.finish();
            history.change(actor, changed, semantics.locks, |lane| base + reach.offset(lane, size));
            if let (true, Some(scope)) = (semantics.acquires, semantics.scope) {
                history.fence_locks(actor, mask, scope);
            }
            races
                .into_iter()
                .try_for_each(|race| self.report_global_race(group, transfer, base, reach, race))
        })
    }

    /// Records reads through a texture of memory that the launch writes. Each has its lane, its address and its size.
    #[cold]
    pub(super) fn share_texels(
        &mut self,
        group: LaneGroup,
        lookup: &Lookup,
        index: usize,
        texels: Vec<(usize, u64, u64)>,
    ) -> Result<(), Stop> {
        for (lane, address, size) in texels {
            if self.grid.history.is_full() {
                self.make_room(group)?;
            }
            let (actor, Grid { view, history, program, .. }) = (self.actor(), &mut *self.grid);
            let (track, order) = (&mut view.tracks[index], &self.block.order);
            let offset = address.wrapping_sub(track.base);
            let is_inside = offset.saturating_add(size) <= track.size;
            let Some(shadow) = track.shadow.as_mut().filter(|_| is_inside) else { continue };
            let (all, own) = (&program.accessors, lookup.accessor);
            let mut check = RaceCheck::new(history, order, all, actor, own, (1 << lane, 0));
            check.scattered(shadow, track.size, 1 << lane, size, |_| offset);
            for race in check.finish() {
                let access = Access { operation: Operation::Read, address, size, stride: size };
                self.report_pair(group, race, |_| access)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn make_room(&mut self, group: LaneGroup) -> Result<(), Stop> {
        let Grid { view, history, .. } = &mut *self.grid;
        if history.collect(view.tracks.iter().filter_map(|track| track.shadow.as_ref())) {
            return Ok(());
        }
        let problem =
            Problem::Unsupported("a launch with over 134 million accesses to remember".into());
        Err(self.abort(group, group.mask.trailing_zeros() as usize, problem, Stop::Trap))
    }

    #[cold]
    fn report_global_race(
        &mut self,
        group: LaneGroup,
        transfer: &Transfer,
        base: u64,
        reach: LaneOffsets<'_>,
        race: Race,
    ) -> Result<(), Stop> {
        let Race { mut hazard, lane, accessor, thread, .. } = race;
        let (earlier, size) = (self.grid.program.accessors[accessor as usize], transfer.size());
        let (offset, reader) = (reach.offset(lane, size), thread % LANES);
        // If the lane that read the word earlier now stores to it too, one of the two lanes'
        // updates is lost even in lockstep. That makes it a real race, and not just a `Lockstep`
        // warning.
        let both_store = reach.mask() & 1 << reader != 0 && reach.offset(reader, size) == offset;
        if hazard == Hazard::Lockstep
            && transfer.operation() == Operation::Write
            && earlier.semantics.is_data
            && both_store
        {
            hazard = Hazard::Unordered;
        }
        let access = |runner: &Self| runner.passed_access(group, lane, transfer, base + offset);
        self.report_pair(group, Race { hazard, ..race }, access)
    }

    fn report_pair(
        &mut self,
        group: LaneGroup,
        race: Race,
        access: impl FnOnce(&Self) -> Access,
    ) -> Result<(), Stop> {
        let Race { hazard, lane, accessor, block, thread, is_same_warp } = race;
        let earlier = self.grid.program.accessors[accessor as usize];
        if !self.is_new(group, (u32::MAX - 1 - hazard as u32, accessor)) {
            return Ok(());
        }
        let stack = self.grid.program.functions[earlier.function as usize].stack(earlier.pc);
        let other = Other {
            operation: earlier.operation,
            block: coordinates(block, self.grid.launch.grid),
            thread: self.thread(thread),
            is_same_warp,
            stack: stack.cloned().collect(),
        };
        self.report(group, lane, Problem::GlobalRace { access: access(self), other, hazard })
    }
}
