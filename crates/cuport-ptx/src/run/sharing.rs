//! Hands the accesses to global memory to the checks on how threads and streams share it.

use super::warp::Strand;
use super::{Grid, Runner, coordinates};
use crate::program::{Fixed, Transfer};
use crate::registers::{ALL, LANES, Mask, lanes};
use crate::sharing::{Actor, Clash, Scope, Used, Visit};
use crate::{Allocation, Footprint, Hazard, Kind, Operation, Other, Problem, Stop};

/// Where in an allocation the lanes of an access went.
#[derive(Clone, Copy)]
pub(super) enum Reach<'o> {
    /// All lanes, each right behind the one before, from this offset on.
    Row(u64),
    Scattered(Mask, &'o [u64; LANES]),
}

impl Reach<'_> {
    pub(super) fn mask(self) -> Mask {
        match self {
            Self::Row(_) => ALL,
            Self::Scattered(mask, _) => mask,
        }
    }

    #[inline(always)]
    fn offset(self, lane: usize, size: u64) -> u64 {
        match self {
            Self::Row(start) => start + lane as u64 * size,
            Self::Scattered(_, offsets) => offsets[lane],
        }
    }
}

/// Which allocations a launch keeps track of.
#[derive(Clone, Copy)]
pub(super) struct Interest {
    /// Whether any allocation may be written, so that all reads have to be remembered.
    pub(super) in_all_reads: bool,
    pub(super) in_all_footprints: bool,
}

impl Interest {
    #[inline(always)]
    fn has_shadow(self, found: &Allocation, transfer: &Transfer) -> bool {
        found.shadow.is_some()
            || transfer.operation() != Operation::Read
            || (self.in_all_reads && !matches!(found.kind, Kind::Constant(_)))
    }

    #[inline(always)]
    fn has_footprint(self, found: &Allocation) -> bool {
        self.in_all_footprints || found.kind.is_host_visible()
    }

    /// Whether an access has to be handed to [`Runner::share`].
    #[inline(always)]
    pub(super) fn covers(self, found: &Allocation, transfer: &Transfer) -> bool {
        self.has_shadow(found, transfer) || self.has_footprint(found)
    }
}

impl Grid<'_> {
    /// Gives a shadow to each allocation that the kernel's stores lead to. Reads of the others are
    /// not remembered, which is most of what keeps the check cheap.
    pub(super) fn watch_targets(&mut self) {
        for &target in self.program.functions.iter().flat_map(|function| &function.targets) {
            let pointer = match target {
                Fixed::Constant(address) => Some(address),
                Fixed::Parameter { offset, bytes: 8, .. } => {
                    let bytes =
                        self.launch.parameters.get(offset as usize..).and_then(<[u8]>::first_chunk);
                    bytes.map(|&bytes| u64::from_le_bytes(bytes))
                }
                _ => None,
            };
            let base =
                pointer.and_then(|pointer| self.memory.nearest(pointer)).map(|found| found.base);
            if let Some(found) = base.and_then(|base| self.memory.live_mut(base, 1)) {
                found.shadow.get_or_insert_default();
                self.tracked.push(found.base);
            }
        }
    }

    /// Takes the shadows off the allocations, and returns what the launch has used.
    pub(super) fn finish(mut self) -> Footprint {
        for base in self.tracked {
            let Some(found) = self.memory.live_mut(base, 1) else { continue };
            found.shadow = None;
            found.used.take().inspect(|used| used.add_to(&mut self.footprint, base));
        }
        self.memory.history = self.history;
        self.footprint
    }
}

impl Runner<'_, '_> {
    pub(super) fn actor(&self) -> Actor {
        Actor { seat: self.block.seat, warp: self.warp.index }
    }

    pub(super) fn fence(&mut self, mask: Mask, scope: Scope) {
        self.block.order.release(self.warp.index);
        self.grid.history.release(self.actor(), &self.block.order, scope);
        self.grid.history.fence_locks(self.actor(), mask, scope);
        self.grid.footprint.signals_host |= scope == Scope::System;
        self.warp.watch.senses.signals += 1;
    }

    /// As [`share`](Self::share), for a whole row of a plain access. Most such rows are the launch's
    /// first use of their line, and then there is nothing to check.
    #[inline(always)]
    pub(super) fn share_row(
        &mut self,
        strand: Strand,
        transfer: &Transfer,
        base: u64,
        start: u64,
        changed: Mask,
    ) -> Result<(), Stop> {
        let actor = self.actor();
        let Grid { memory, history, interest, .. } = &mut *self.grid;
        let found = memory
            .hinted(base, &transfer.hint)
            .filter(|found| !interest.has_footprint(found) && !history.is_full());
        match found.and_then(|found| found.shadow.as_mut()?.fresh_line(start, transfer.ty.bytes()))
        {
            Some(line) => {
                let (index, _) =
                    history.record(actor, &self.block.order, transfer.accessor, ALL, !changed);
                line[usize::from(transfer.operation() == Operation::Read)] = index * LANES as u32;
                Ok(())
            }
            None => self.share(strand, transfer, base, Reach::Row(start), changed),
        }
    }

    /// Checks an access to the allocation at `base`, in which the lanes of `changed` changed memory.
    #[inline(never)]
    pub(super) fn share(
        &mut self,
        strand: Strand,
        transfer: &Transfer,
        base: u64,
        reach: Reach<'_>,
        changed: Mask,
    ) -> Result<(), Stop> {
        if self.grid.history.is_full() {
            self.make_room(strand)?;
        }
        let (actor, mask, size, manner) =
            (self.actor(), reach.mask(), transfer.size(), &transfer.manner);
        let Grid { memory, history, program, interest, tracked, footprint, .. } = &mut *self.grid;
        let Some(found) = memory.hinted(base, &transfer.hint) else { return Ok(()) };
        if found.shadow.is_none() && found.used.is_none() {
            tracked.push(base);
        }
        footprint.polls |= manner.polls;
        if interest.has_footprint(found) {
            let (used, operation) = (
                found.used.get_or_insert_with(|| Used::new(found.size).into()),
                transfer.operation(),
            );
            let is_signal =
                manner.volatile || (manner.scope.is_some() && operation != Operation::Atomic);
            match (reach, if operation == Operation::Read { mask } else { changed }) {
                _ if is_signal => {}
                (Reach::Row(start), ALL) => used.mark(operation, start, LANES as u64 * size),
                (_, mask) => lanes(mask)
                    .for_each(|lane| used.mark(operation, reach.offset(lane, size), size)),
            }
        }
        if !interest.has_shadow(found, transfer) {
            return Ok(());
        }

        let shadow = found.shadow.get_or_insert_default();
        let mut visit = Visit::new(
            history,
            &self.block.order,
            &program.accessors,
            actor,
            transfer.accessor,
            (mask, changed),
        );
        match reach {
            Reach::Row(start) => visit.row(shadow, found.size, start, size),
            Reach::Scattered(mask, offsets) => {
                visit.scattered(shadow, found.size, mask, size, |lane| offsets[lane])
            }
        }
        let clashes = visit.finish();
        history.change(actor, changed, manner.locks, |lane| base + reach.offset(lane, size));
        if let (true, Some(scope)) = (manner.acquires, manner.scope) {
            history.fence_locks(actor, mask, scope);
        }
        clashes
            .into_iter()
            .try_for_each(|clash| self.report_clash(strand, transfer, base, reach, clash))
    }

    #[cold]
    fn make_room(&mut self, strand: Strand) -> Result<(), Stop> {
        let Grid { memory, history, tracked, .. } = &mut *self.grid;
        tracked.sort_unstable();
        tracked.dedup();
        if history
            .collect(tracked.iter().filter_map(|&base| memory.live(base, 1)?.shadow.as_deref()))
        {
            return Ok(());
        }
        let problem =
            Problem::Unsupported("a launch with over 134 million accesses to remember".into());
        Err(self.abort(strand, strand.mask.trailing_zeros() as usize, problem, Stop::Trap))
    }

    #[cold]
    fn report_clash(
        &mut self,
        strand: Strand,
        transfer: &Transfer,
        base: u64,
        reach: Reach<'_>,
        clash: Clash,
    ) -> Result<(), Stop> {
        let Clash { mut hazard, lane, accessor, block, thread, is_same_warp } = clash;
        let (earlier, size) = (self.grid.program.accessors[accessor as usize], transfer.size());
        let (offset, reader) = (reach.offset(lane, size), thread % LANES);
        // Two lanes have read one word, and now both store to it.
        let both_store = reach.mask() & 1 << reader != 0 && reach.offset(reader, size) == offset;
        if hazard == Hazard::Lockstep
            && transfer.operation() == Operation::Write
            && earlier.manner.is_data
            && both_store
        {
            hazard = Hazard::Unordered;
        }
        if !self.is_new(strand, (u32::MAX - 1 - hazard as u32, accessor)) {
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
        let access = self.passed_access(strand, lane, transfer, base + offset);
        self.report(strand, lane, Problem::GlobalRace { access, other, hazard })
    }
}
