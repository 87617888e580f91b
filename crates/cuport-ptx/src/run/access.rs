//! Checks a warp's loads, stores and atomic operations, and carries out those that pass.
//!
//! This is the general path, which handles any access. It finds the piece of memory that the first
//! lane points into, handles all lanes that stay within that piece together, and repeats with the
//! lanes that are left. `fast_paths` has faster paths for the commonest cases.

use cuport_syntax::ptx::Space;

use super::offsets::{Offsets, Shape};
use super::races::LaneOffsets;
use super::view::{MemoryRef, View};
use super::warp::LaneGroup;
use super::workers::GIVE_UP;
use super::{Runner, moves, unwritten};
use crate::memory::{PAGE, PARAMETER_WINDOW, Written, slot, space_of, window};
use crate::program::{Action, Transfer};
use crate::races::order::Epoch;
use crate::registers::{Bank, LANES, Mask, Registers, Value, lanes};
use crate::vectors::vectorised;
use crate::{Operation, Stop};

/// A piece of memory, within which an access has to stay.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) place: Place,
    /// The first address, in the same address space as the address that was passed to `locate`.
    pub(super) start: u64,
    pub(super) size: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    /// Global memory, with the index of the allocation's `Track`.
    Global(usize),
    Shared(usize),
    Local {
        frame: usize,
        part: usize,
    },
    Parameters,
}

impl Extent {
    pub(super) fn holds(&self, address: u64, size: u64) -> bool {
        self.size.checked_sub(size).is_some_and(|last| address.wrapping_sub(self.start) <= last)
    }
}

/// The space that `address` refers to in an instruction on `space`, and the start of that space's
/// window if the address is generic. For any other address, the second value is 0.
pub(super) fn resolve(space: Space, address: u64) -> (Space, u64) {
    match (space, space_of(address)) {
        (Space::Generic, found) => (found, window(found)),
        (Space::Param, Space::Param) => (space, 0),
        // Only a kernel's parameters have a window. A device function's are in its frame.
        (Space::Param, _) => (Space::Local, 0),
        _ => (space, 0),
    }
}

impl Runner<'_, '_> {
    /// The live piece of memory that `address` belongs to. An address that has run off a shared
    /// array, a frame, the parameters or an inner array still finds it, so the caller must check
    /// the bounds.
    #[inline(always)]
    pub(super) fn locate(
        &mut self,
        frame: usize,
        space: Space,
        address: u64,
        accessor: u32,
    ) -> Option<Extent> {
        let (space, window) = resolve(space, address);
        let index = slot::index(address - window);
        let (place, start, size) = match space {
            Space::Shared => (
                Place::Shared(index),
                window + slot::start(index),
                self.block.arrays.get(index)?.bytes.len(),
            ),
            Space::Local => {
                let frame = self
                    .warp
                    .chain(frame)
                    .find(|&frame| self.warp.frames[frame].depth == index / 2)?;
                let part = index % 2;
                (
                    Place::Local { frame, part },
                    window + slot::start(index),
                    self.warp.locals[frame][part].len() / LANES,
                )
            }
            Space::Param => {
                (Place::Parameters, PARAMETER_WINDOW, self.grid.launch.parameters.len())
            }
            _ => {
                let index = self.grid.view.find(address, accessor)?;
                let track = &self.grid.view.tracks[index];
                let mut span = track.base..track.base + track.size;
                // If the allocation is divided into inner arrays, the access must stay within the
                // nearest. Rust kernels are exempt, because they check their own indices, and read
                // the length that is stored just before an array.
                if track.has_arrays && !self.grid.program.is_rust {
                    span = self.grid.view.allocation(index).array_near(address).unwrap_or(span);
                }
                (Place::Global(index), span.start, (span.end - span.start) as usize)
            }
        };
        Some(Extent { place, start, size: size as u64 })
    }

    #[inline(always)]
    pub(super) fn access(&mut self, group: LaneGroup, transfer: &Transfer) -> Result<(), Stop> {
        vectorised!({
            if let (true, Some(scope)) = (transfer.semantics.releases, transfer.semantics.scope) {
                self.fence(group.mask, scope)?;
            }
            let (size, mut pending) = (transfer.size(), group.mask);
            while let Some(first) = lanes(pending).next() {
                let lead = transfer.address(&self.warp.frames[group.frame].registers, first);
                let extent = self.locate(group.frame, transfer.space, lead, transfer.accessor);
                let writes = !matches!(transfer.action, Action::Load);
                let valid = |extent: &Extent| {
                    extent.holds(lead, size)
                        && lead & (size - 1) == 0
                        && !(writes && matches!(extent.place, Place::Parameters))
                };
                let Some(extent) = extent.filter(valid) else {
                    self.refuse(group, first, transfer, lead)?;
                    pending &= !(1 << first);
                    continue;
                };
                let registers = &mut self.warp.frames[group.frame].registers;
                let span = extent.start..extent.start + extent.size;
                let mut offsets = Offsets::gather(transfer, registers, (pending, lead), span);
                pending &= !offsets.mask;
                match extent.place {
                    Place::Global(track) => {
                        offsets.origin +=
                            (extent.start - self.grid.view.tracks[track].base) as usize;
                        self.in_global(group, transfer, track, &offsets)?
                    }
                    Place::Shared(index) => {
                        self.in_shared(group, transfer, extent.start, index, &offsets)?
                    }
                    Place::Local { frame, part } => {
                        let room = extent.size as u32;
                        offsets.of = u32::collect(|lane| offsets.of[lane] + lane as u32 * room);
                        offsets.shape = Shape::Loose;
                        let bytes = &mut self.warp.locals[frame][part];
                        carry_out(transfer, registers, bytes, &offsets, false);
                    }
                    Place::Parameters => {
                        carry_in(transfer, registers, self.grid.launch.parameters, &offsets)
                    }
                }
            }
            Ok(())
        })
    }

    /// A shortcut for an access to shared memory in which the lanes use consecutive addresses. For
    /// any other access, it does nothing and returns `None`.
    #[inline(always)]
    pub(super) fn shared_row(
        &mut self,
        group: LaneGroup,
        transfer: &Transfer,
    ) -> Option<Result<(), Stop>> {
        (transfer.base.bank == Bank::Narrow && transfer.semantics.scope.is_none()).then_some(())?;
        vectorised!({
            let registers = &self.warp.frames[group.frame].registers;
            let index = slot::index(transfer.address(registers, 0));
            let start = slot::start(index);
            let size = self.block.arrays.get(index)?.bytes.len() as u64;
            let offsets = Offsets::row(transfer, registers, group.mask, start..start + size)?;
            Some(self.in_shared(group, transfer, start, index, &offsets))
        })
    }

    #[inline(always)]
    fn in_global(
        &mut self,
        group: LaneGroup,
        transfer: &Transfer,
        index: usize,
        offsets: &Offsets,
    ) -> Result<(), Stop> {
        let registers = &mut self.warp.frames[group.frame].registers;
        let View { memory, tracks, room, .. } = &mut self.grid.view;
        let track = &mut tracks[index];
        let (changed, fresh, unwritten) = match (&transfer.action, &mut track.pages, memory) {
            (Action::Load, None, memory) => {
                let found = memory.slot(track.slot);
                carry_in(transfer, registers, &found.bytes, offsets);
                (0, 0, unwritten_use(transfer, &found.written, offsets, true))
            }
            (_, None, MemoryRef::Alone(memory)) => {
                let found = memory.slot_mut(track.slot);
                let unwritten = unwritten_use(transfer, &found.written, offsets, true);
                let changed = carry_out(transfer, registers, &mut found.bytes, offsets, true);
                (changed, unwritten::mark(transfer, &mut found.written, offsets), unwritten)
            }
            // A worker gives up in two cases. It cannot write to an allocation for which it has no
            // private pages, because no write to it was expected after the first block. Nor can it
            // supply the result of an atomic operation, which depends on the other workers' blocks.
            (_, None, _) => return Err(GIVE_UP),
            (Action::Atomic(_), ..) if transfer.semantics.is_used => return Err(GIVE_UP),
            (Action::Atomic(atomic), _, memory) if transfer.semantics.can_wait() => {
                let written = &memory.slot(track.slot).written;
                let is_full = size_of_val(&self.grid.deferred.entries[..]) > *room;
                // A deferred operation does not mark its bytes as written, so they must be already.
                if is_full || track.used.is_some() || unwritten::has_gap(transfer, written, offsets)
                {
                    return Err(GIVE_UP);
                }
                self.grid.deferred.add((transfer, atomic), registers, track.base, offsets);
                return Ok(());
            }
            (action, Some(pages), memory) => {
                let found = memory.slot(track.slot);
                let row = offsets.at(0)..offsets.at(LANES - 1) + transfer.size() as usize;
                let is_short_row = offsets.shape == Shape::Row && row.len() <= PAGE;
                let mut copies = Offsets { origin: 0, ..*offsets };
                match is_short_row.then(|| pages.place_all(found, row)).flatten() {
                    Some(start) => {
                        copies.of = offsets.of.map(|of| of - offsets.of[0] + start as u32)
                    }
                    None => {
                        copies.of =
                            std::array::from_fn(|lane| pages.place(found, offsets.at(lane)) as u32);
                        copies.shape =
                            if offsets.shape == Shape::Same { Shape::Same } else { Shape::Loose };
                    }
                }
                if pages.bytes.len() > *room
                    || unwritten::meets_gap(transfer, &pages.written, &copies)
                {
                    return Err(GIVE_UP);
                }
                let changed = carry_out(transfer, registers, &mut pages.bytes, &copies, true);
                let is_load = matches!(action, Action::Load);
                (
                    changed,
                    if is_load {
                        0
                    } else {
                        unwritten::mark(transfer, &mut pages.written, &copies)
                    },
                    None,
                )
            }
        };
        let (base, operation) = (track.base, transfer.operation());
        track.steers |= transfer.semantics.steers;
        self.grid.changes += u64::from(track.steers && changed != 0);
        if track.is_followed() || operation != Operation::Read {
            let mask = offsets.mask & !idle(transfer, registers);
            // The first write to a byte always counts as a change, because on a GPU the unwritten
            // byte could have held any value.
            self.share(
                group,
                transfer,
                index,
                LaneOffsets::new(offsets, mask),
                (changed | fresh) & mask,
            )?;
            if operation != Operation::Read && self.grid.view.memory.watched.is_some() {
                self.note_store(group, base, offsets, transfer.size());
            }
        }
        self.sense(transfer, base + offsets.at(0) as u64);
        self.signal(transfer);
        unwritten.map_or(Ok(()), |(lane, offset)| {
            self.report_unwritten(group, lane, transfer, (base, offset), None)
        })
    }

    #[inline(always)]
    fn in_shared(
        &mut self,
        group: LaneGroup,
        transfer: &Transfer,
        start: u64,
        index: usize,
        offsets: &Offsets,
    ) -> Result<(), Stop> {
        let registers = &mut self.warp.frames[group.frame].registers;
        let array = &mut self.block.arrays[index];
        let unwritten = if transfer.is_forwarded {
            self.warp.forwarded.load(group.frame, transfer, &array.written, offsets);
            None
        } else {
            unwritten_use(transfer, &array.written, offsets, false)
        };
        let mut changed = carry_out(transfer, registers, &mut array.bytes, offsets, false);
        array.steers |= transfer.semantics.steers;
        self.grid.changes += u64::from(array.steers && changed != 0);
        // The first write is a change, whatever bytes an earlier block has left there.
        if !matches!(transfer.action, Action::Load) {
            changed |=
                self.warp.forwarded.store(group.frame, transfer, &mut array.written, offsets);
        }
        self.sense(transfer, start + offsets.at(0) as u64);
        if transfer.semantics.signals() && transfer.semantics.is_used {
            self.grid.history.acquire_in_block(self.actor());
        }
        let epoch = Epoch::new(self.block.order.now, transfer.accessor, self.warp.index);
        let visit = offsets.visit(epoch, transfer);
        let (order, accessors) = (&self.block.order, &self.grid.program.accessors);
        for conflict in self.block.arrays[index].record(order, accessors, &visit, changed) {
            self.report_race(group, transfer, start, index, &conflict)?;
        }
        self.signal(transfer);
        unwritten.map_or(Ok(()), |(lane, offset)| {
            self.report_unwritten(group, lane, transfer, (start, offset), Some(index))
        })
    }

    /// If the access reads a value that can influence control flow, counts it for the detection of
    /// endless loops. If it may be reading a flag, the warp also acquires what other warps have
    /// released.
    #[inline(always)]
    fn sense(&mut self, transfer: &Transfer, address: u64) {
        if transfer.semantics.steers {
            self.warp.watch.senses.reads += 1;
            if transfer.semantics.signals() {
                self.warp.watch.poll(address);
                self.block.order.acquire(self.warp.index);
            }
        }
    }

    /// If the access is an atomic store or an exchange, which may set a flag or give up a lock,
    /// releases the warp's earlier accesses to shared memory.
    #[inline(always)]
    fn signal(&mut self, transfer: &Transfer) {
        let is_store = matches!(transfer.action, Action::Store);
        if transfer.semantics.scope.is_some() && (is_store || transfer.semantics.swaps) {
            self.block.order.release(self.warp.index);
        }
    }

    #[cold]
    fn note_store(&mut self, group: LaneGroup, base: u64, offsets: &Offsets, size: u64) {
        let Some((address, _)) = self.grid.view.memory.watched else { return };
        let covers = |lane: usize| address.wrapping_sub(base + offsets.at(lane) as u64) < size;
        if lanes(offsets.mask).any(covers) {
            let watched = Some((address, self.stack(group)));
            _ = self.grid.view.memory.alone().map(|memory| memory.watched = watched);
        }
    }
}

#[inline(always)]
fn carry_in(transfer: &Transfer, registers: &mut Registers, bytes: &[u8], offsets: &Offsets) {
    vectorised!({
        moves::load(transfer, registers, bytes, offsets);
    })
}

/// Returns the lanes that changed memory.
#[inline(always)]
pub(super) fn carry_out(
    transfer: &Transfer,
    registers: &mut Registers,
    bytes: &mut [u8],
    offsets: &Offsets,
    is_global: bool,
) -> Mask {
    vectorised!({
        match &transfer.action {
            Action::Load => {
                moves::load(transfer, registers, bytes, offsets);
                0
            }
            Action::Store => moves::store(transfer, registers, bytes, offsets),
            Action::Atomic(atomic) => {
                moves::update(transfer, atomic, registers, bytes, offsets, is_global)
            }
        }
    })
}

#[inline(always)]
fn unwritten_use(
    transfer: &Transfer,
    written: &Written,
    offsets: &Offsets,
    is_global: bool,
) -> Option<(usize, u64)> {
    unwritten::meets_gap(transfer, written, offsets)
        .then(|| unwritten::first_use(transfer, written, offsets, is_global))?
}

/// The lanes whose atomic operation has no effect, such as adding zero and ignoring the result. The
/// race check leaves them out.
#[inline(always)]
fn idle(transfer: &Transfer, registers: &Registers) -> Mask {
    match &transfer.action {
        Action::Atomic(atomic) if atomic.ignores_zero && !transfer.semantics.is_used => {
            let operands = registers.widened(atomic.operands[0]);
            bool::collect(|lane| operands[lane] == 0)
        }
        _ => 0,
    }
}
