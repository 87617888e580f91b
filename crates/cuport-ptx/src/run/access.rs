//! Checks a warp's loads, stores and atomic operations, and carries out those that pass.

use std::cell::Cell;

use super::Runner;
use super::moves::{self, Offsets};
use super::sharing::Reach;
use super::warp::Strand;
use crate::memory::{PARAMETER_WINDOW, Touch, Written, slot, space_of, window};
use crate::program::{Action, Transfer, Use};
use crate::registers::{ALL, Bank, LANES, Mask, Registers, Value, lanes};
use crate::syntax::Space;
use crate::{Operation, Stop};

/// A piece of memory, within which an access has to stay.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) place: Place,
    /// In the terms of the address that it was found by.
    pub(super) start: u64,
    pub(super) size: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Global,
    Shared(usize),
    Local { frame: usize, part: usize },
    Parameters,
}

impl Extent {
    pub(super) fn holds(&self, address: u64, size: u64) -> bool {
        self.size.checked_sub(size).is_some_and(|last| address.wrapping_sub(self.start) <= last)
    }
}

/// The space that an instruction on `space` reaches with `address`, and what the address has
/// been raised by to say so.
pub(super) fn resolve(space: Space, address: u64) -> (Space, u64) {
    match (space, space_of(address)) {
        (Space::Generic, found) => (found, window(found)),
        (Space::Param, Space::Param) => (space, 0),
        // A function's parameters are in its frame.
        (Space::Param, _) => (Space::Local, 0),
        _ => (space, 0),
    }
}

impl Runner<'_, '_> {
    /// The live piece of memory that `address` is in or, on the chip, beside.
    #[inline(always)]
    pub(super) fn locate(
        &mut self,
        frame: usize,
        space: Space,
        address: u64,
        hint: &Cell<u32>,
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
                let (frame, part) = (
                    self.warp
                        .chain(frame)
                        .find(|&frame| self.warp.frames[frame].depth == index / 2)?,
                    index % 2,
                );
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
                let found = self.grid.memory.hinted(address, hint)?;
                // Rust checks its own indices, and reads the length that lies before an array.
                let array = found.array_near(address).filter(|_| !self.grid.program.is_rust);
                let span = array.unwrap_or(found.base..found.base + found.size);
                (Place::Global, span.start, (span.end - span.start) as usize)
            }
        };
        Some(Extent { place, start, size: size as u64 })
    }

    #[inline(never)]
    pub(super) fn access(&mut self, strand: Strand, transfer: &Transfer) -> Result<(), Stop> {
        let (registers, base) = (&self.warp.frames[strand.frame].registers, transfer.base);
        let addresses = if base.bank == Bank::Wide {
            let bases = u64::row(registers, base.index);
            u64::collect(|lane| bases[lane].wrapping_add(transfer.offset))
        } else {
            let bases = u32::row(registers, base.index);
            u64::collect(|lane| bases[lane].wrapping_add(transfer.offset as u32).into())
        };
        if let (true, Some(scope)) = (transfer.manner.releases, transfer.manner.scope) {
            self.fence(strand.mask, scope);
        }
        let size = transfer.size();
        let mut pending = strand.mask;
        while let Some(first) = lanes(pending).next() {
            let lead = addresses[first];
            let extent = self.locate(strand.frame, transfer.space, lead, &transfer.hint);
            let writes = !matches!(transfer.action, Action::Load);
            let valid = |extent: &Extent| {
                extent.holds(lead, size)
                    && lead & (size - 1) == 0
                    && !(writes && matches!(extent.place, Place::Parameters))
            };
            let Some(extent) = extent.filter(valid) else {
                self.refuse(strand, first, transfer, lead)?;
                pending &= !(1 << first);
                continue;
            };
            let offsets = group(&addresses, pending, extent, size);
            pending &= !offsets.mask;
            self.transfer(strand, transfer, extent, offsets)?;
        }
        Ok(())
    }

    #[cold]
    fn note_store(&mut self, strand: Strand, extent: Extent, offsets: &Offsets, size: u64) {
        let Some((address, _)) = self.grid.memory.watched else { return };
        let covers = |lane: usize| address.wrapping_sub(extent.start + offsets.of[lane]) < size;
        if matches!(extent.place, Place::Global) && lanes(offsets.mask).any(covers) {
            self.grid.memory.watched = Some((address, self.stack(strand)));
        }
    }

    #[inline(always)]
    fn transfer(
        &mut self,
        strand: Strand,
        transfer: &Transfer,
        mut extent: Extent,
        mut offsets: Offsets,
    ) -> Result<(), Stop> {
        let registers = &mut self.warp.frames[strand.frame].registers;
        let (manner, mut is_shared) = (&transfer.manner, false);
        let (bytes, written, steers) = match extent.place {
            Place::Parameters => {
                moves::load(transfer, registers, self.grid.launch.parameters, &offsets);
                return Ok(());
            }
            Place::Local { frame, part } => {
                offsets
                    .of
                    .iter_mut()
                    .zip(0..)
                    .for_each(|(offset, lane)| *offset += lane * extent.size);
                offsets.contiguous = false;
                carry_out(
                    transfer,
                    registers,
                    &mut self.warp.locals[frame][part],
                    &offsets,
                    extent.place,
                );
                return Ok(());
            }
            Place::Shared(index) => {
                let array = &mut self.block.arrays[index];
                (&mut array.bytes[..], &mut array.written, &mut array.steers)
            }
            Place::Global => match self.grid.memory.hinted(extent.start, &transfer.hint) {
                Some(found) => {
                    if extent.start != found.base {
                        offsets
                            .of
                            .iter_mut()
                            .for_each(|offset| *offset += extent.start - found.base);
                        extent.start = found.base;
                    }
                    is_shared = self.grid.interest.covers(found, transfer);
                    (&mut found.bytes[..], &mut found.written, &mut found.steers)
                }
                None => return Ok(()),
            },
        };
        *steers |= manner.steers;
        let changed = carry_out(transfer, registers, bytes, &offsets, extent.place);
        self.grid.changes += u64::from(*steers && changed != 0);
        let (unwritten, fresh) = match written.is_complete() {
            true => (None, 0),
            false => (
                unwritten_use(transfer, written, &offsets, extent.place),
                mark(transfer, written, &offsets),
            ),
        };
        if is_shared {
            let reach = match offsets.mask & !idle(transfer, registers) {
                ALL if offsets.contiguous => Reach::Row(offsets.of[0]),
                mask => Reach::Scattered(mask, &offsets.of),
            };
            // Memory that nothing had written may have held any value.
            self.share(strand, transfer, extent.start, reach, (changed | fresh) & reach.mask())?;
        }

        let operation = transfer.operation();
        if self.grid.memory.watched.is_some() && operation != Operation::Read {
            self.note_store(strand, extent, &offsets, transfer.size());
        }
        let atomic = manner.scope.is_some();
        let signals = atomic || (manner.volatile && manner.steers);
        if manner.steers {
            self.warp.watch.senses.reads += 1;
            if signals {
                self.warp.watch.poll(extent.start + offsets.of[0]);
                self.block.order.acquire(self.warp.index);
            }
        }
        if let Place::Shared(index) = extent.place {
            if signals && manner.is_used {
                self.grid.history.acquire_in_block(self.actor());
            }
            let (function, thread) =
                (self.warp.frames[strand.frame].function as u32, (self.warp.index * LANES) as u16);
            let touch = Touch {
                time: self.block.order.now,
                pc: strand.pc,
                function,
                thread,
                operation,
                volatile: manner.volatile,
                signals,
            };
            let conflicts = self.block.arrays[index].touch(
                &self.block.order,
                touch,
                (offsets.mask, changed),
                u32::collect(|lane| offsets.of[lane] as u32),
                transfer.size() as u32,
            );
            for conflict in conflicts {
                self.report_race(strand, transfer, extent, index, &conflict)?;
            }
        }
        if (atomic && operation == Operation::Write) || manner.swaps {
            self.block.order.release(self.warp.index);
        }
        unwritten.map_or(Ok(()), |(lane, offset)| {
            self.report_unwritten(strand, lane, transfer, extent, offset)
        })
    }
}

/// The lanes of `mask` that may access `extent`, of which the first is known to be one.
#[inline(always)]
fn group(addresses: &[u64; LANES], mask: Mask, extent: Extent, size: u64) -> Offsets {
    let (lead, last) = (addresses[mask.trailing_zeros() as usize % LANES], extent.size - size);
    let of = u64::collect(|lane| addresses[lane].wrapping_sub(extent.start));
    let steps = of
        .windows(2)
        .fold(0, |differences, pair| differences | pair[1].wrapping_sub(pair[0]) ^ size);
    if mask == ALL && steps == 0 && of[LANES - 1] <= last {
        return Offsets { of, mask, contiguous: true };
    }
    // The top bit is set by an offset that is negative or too large, and a low one by misalignment.
    let flaws =
        |lane: usize| (of[lane] | last.wrapping_sub(of[lane])) >> 63 | addresses[lane] & (size - 1);
    if mask == ALL && (0..LANES).fold(0, |all, lane| all | flaws(lane)) == 0 {
        return Offsets { of, mask, contiguous: false };
    }
    let mask = mask & bool::collect(|lane| flaws(lane) == 0);
    Offsets {
        of: u64::collect(|lane| if mask & 1 << lane != 0 { of[lane] } else { lead - extent.start }),
        mask,
        contiguous: false,
    }
}

/// Returns the lanes that changed memory.
#[inline(always)]
fn carry_out(
    transfer: &Transfer,
    registers: &mut Registers,
    bytes: &mut [u8],
    offsets: &Offsets,
    place: Place,
) -> Mask {
    match &transfer.action {
        Action::Load => {
            moves::load(transfer, registers, bytes, offsets);
            0
        }
        Action::Store => {
            moves::store(transfer, registers, bytes, offsets, !matches!(place, Place::Local { .. }))
        }
        Action::Atomic(atomic) => moves::update(
            transfer,
            atomic,
            registers,
            bytes,
            offsets,
            matches!(place, Place::Global),
        ),
    }
}

/// The lanes whose atomic operation neither changes any value nor looks at it.
fn idle(transfer: &Transfer, registers: &Registers) -> Mask {
    match &transfer.action {
        Action::Atomic(atomic) if atomic.ignores_zero && !transfer.manner.is_used => {
            bool::collect(|lane| registers.get(atomic.operands[0], lane) == 0)
        }
        _ => 0,
    }
}

/// A lane and the offset at which it used what nothing has written.
fn unwritten_use(
    transfer: &Transfer,
    written: &Written,
    offsets: &Offsets,
    place: Place,
) -> Option<(usize, u64)> {
    let (size, element) = (transfer.size() as usize, transfer.ty.bytes() as usize);
    let span = |lane: usize, lanes: usize| {
        offsets.of[lane] as usize..offsets.of[lane] as usize + lanes * size
    };
    // Libraries load whole tiles, and then ignore the items past the end.
    let excused =
        transfer.manner.in_library && !(matches!(place, Place::Global) && written.is_untouched());
    let mut found = None;
    if !(excused
        || transfer.uses.is_empty()
        || transfer.warned.get()
        || (offsets.contiguous && written.count(span(0, LANES)) == LANES * size))
    {
        let is_unwritten = |start: usize, usage: Use| {
            usage != Use::Never
                && written.count(start..start + element) == 0
                && (usage == Use::Computed || !written.may_be_padding(start))
        };
        found = lanes(offsets.mask).find_map(|lane| {
            let (start, _) = span(lane, 1)
                .step_by(element)
                .zip(&transfer.uses)
                .find(|&(start, &usage)| is_unwritten(start, usage))?;
            Some((lane, start as u64))
        });
    }
    found
}

/// Marks what is written, and returns the lanes that are the first to write their bytes.
fn mark(transfer: &Transfer, written: &mut Written, offsets: &Offsets) -> Mask {
    let (size, start) = (transfer.size() as usize, offsets.of[0] as usize);
    if matches!(transfer.action, Action::Load) {
        return 0;
    } else if offsets.contiguous && written.count(start..start + LANES * size) == 0 {
        written.mark(start..start + LANES * size);
        return ALL;
    }
    let is_first =
        |&lane: &usize| written.mark(offsets.of[lane] as usize..offsets.of[lane] as usize + size);
    lanes(offsets.mask).filter(is_first).fold(0, |mask, lane| mask | 1 << lane)
}
