//! Global memory as the blocks on one core see it, and the writing back of what all cores have changed.

use std::collections::HashMap;

use super::access::Access;
use super::claims::{Grain, Segment};
use super::columns::Columns;
use super::journal::{Journal, Running};
use super::{Attempt, DOUBT, Doubt, Needs, ensure};
use crate::memory::{PAGE, Written};
use crate::program::{Action, Program, Transfer};
use crate::registers::{ALL, Bank, LANES, Value, lanes};
use crate::run::merge::all_of;
use crate::run::offsets::Offsets;
use crate::run::{Cores, Launch, moves, unwritten};
use crate::vectors::vectorised;
use crate::{Allocation, Memory};

/// The most bytes that the journals of all cores together may hold.
const MOST_BYTES: usize = 1 << 30;
/// The largest allocation to which atomic operations may add. Each core has a copy of it.
const MOST_SUMMED: u64 = 4 << 20;
/// Writing back uses one core for every this many bytes.
const PART: usize = 1 << 20;
/// The most bytes that a lane moves at once.
const WIDEST: usize = 32;

/// What one core has done to one allocation.
pub(super) struct Use {
    slot: usize,
    steers: bool,
    /// There is one if the kernel may write the allocation.
    journal: Option<Journal>,
    /// What atomic operations have added to each word, if anything.
    sums: Vec<u32>,
    columns: Columns,
}

impl Drop for Use {
    fn drop(&mut self) {
        self.journal.take().into_iter().for_each(Journal::recycle);
    }
}

pub(super) type Changes = Vec<Use>;

pub(super) struct Global<'a, 'r> {
    attempt: &'r Attempt<'a>,
    grain: Grain,
    uses: Vec<(&'a Allocation, Use)>,
    /// The index in `uses` for each slot of the memory that has been used.
    indices: HashMap<usize, usize>,
    /// For each accessor, the index in `uses` that it had last.
    hints: Vec<usize>,
    pub(super) running: Running,
    /// Room for the bytes of a warp's access, side by side.
    row: [u8; LANES * WIDEST],
}

impl<'a, 'r> Global<'a, 'r> {
    pub(super) fn targets(
        program: &Program,
        launch: Launch<'_>,
        memory: &Memory,
    ) -> Option<Vec<usize>> {
        let slots = program.targets(launch, memory).filter_map(|base| memory.slot_at(base));
        (!program.functions.iter().any(|it| it.stores_anywhere)).then(|| slots.collect())
    }

    pub(super) fn new(attempt: &'r Attempt<'a>) -> Self {
        let (uses, indices, running) = Default::default();
        let (grain, hints) = (
            Grain::new(attempt.needs, Needs::GLOBAL_BYTES),
            vec![0; attempt.program.accessors.len()],
        );
        Self { attempt, grain, uses, indices, hints, running, row: [0; _] }
    }

    pub(super) fn into_changes(self) -> Changes {
        self.uses.into_iter().map(|it| it.1).collect()
    }

    pub(super) fn ensure_room(&self) -> Result<(), Doubt> {
        let held = self
            .uses
            .iter()
            .map(|(_, it)| it.journal.as_ref().map_or(0, Journal::bytes) + 4 * it.sums.len());
        ensure(
            (held.sum::<usize>() + size_of_val(&self.running.claims[..]))
                * self.attempt.launch.cores.count
                <= MOST_BYTES,
        )
    }

    /// The index and the allocation of `address`.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        address: u64,
        transfer: &Transfer,
    ) -> Result<(usize, &'a Allocation), Doubt> {
        let mut index = self.hints[transfer.accessor as usize];
        if self
            .uses
            .get(index)
            .is_none_or(|(found, _)| address.wrapping_sub(found.base) >= found.size)
        {
            index = self.search(address)?;
            self.hints[transfer.accessor as usize] = index;
        }
        let (found, own) = &mut self.uses[index];
        own.steers |= transfer.semantics.steers;
        Ok((index, found))
    }

    #[inline(never)]
    fn search(&mut self, address: u64) -> Result<usize, Doubt> {
        let Attempt { program, memory, targets, .. } = self.attempt;
        let slot = memory.slot_at(address).ok_or(DOUBT)?;
        if let Some(&known) = self.indices.get(&slot) {
            return Ok(known);
        }
        // The host has to learn which of its own bytes a launch uses, and C++ must stay within an inner array.
        let found = memory.slot(slot);
        ensure(
            !found.kind.is_host_visible()
                && (found.arrays.is_empty() || program.is_rust)
                && self.uses.len() < 256,
        )?;
        let is_target = targets.as_ref().is_none_or(|all| all.contains(&slot));
        let journal = is_target.then(|| Journal::new(found.size, self.grain));
        self.uses.push((
            found,
            Use { slot, steers: false, journal, sums: Vec::new(), columns: Columns::default() },
        ));
        self.indices.insert(slot, self.uses.len() - 1);
        Ok(self.uses.len() - 1)
    }

    #[inline(always)]
    pub(super) fn access(&mut self, index: usize, mut access: Access<'_>) -> Result<(), Doubt> {
        let ((found, own), Access { transfer, active, origin, .. }) =
            (&mut self.uses[index], &access);
        let (transfer, active, origin) = (*transfer, *active, *origin);
        let is_journaled = own.journal.is_some() && !matches!(transfer.action, Action::Atomic(_));
        if !is_journaled && !found.written.is_complete() {
            ensure_written(&mut access, &found.written)?;
        }
        match (&transfer.action, &mut own.journal) {
            (Action::Load, None) => {
                if !own.columns.load(&mut access, &found.bytes[origin..]) {
                    access.load(&found.bytes[origin..]);
                }
            }
            (Action::Atomic(atomic), _) => {
                let is_addition = atomic.update.is_none()
                    && transfer.size() == 4
                    && transfer.semantics.can_wait();
                ensure(is_addition && found.size <= MOST_SUMMED)?;
                own.sums.resize(found.size as usize / 4, 0);
                let sums = &mut own.sums[origin / 4..];
                for (warp, mask) in active.each() {
                    let (of, operands) = (
                        &access.pattern.warps[warp].of,
                        u32::row(&access.registers[warp], atomic.operands[0].index),
                    );
                    let mut add = |lane: usize| {
                        sums[of[lane] as usize / 4] =
                            sums[of[lane] as usize / 4].wrapping_add(operands[lane])
                    };
                    if mask == ALL {
                        (0..LANES).for_each(&mut add)
                    } else {
                        lanes(mask).for_each(add)
                    }
                }
            }
            (_, None) => return Err(DOUBT),
            (_, Some(journal)) => {
                let (grain, running, row) = (self.grain, &mut self.running, &mut self.row);
                vectorised!({ through_journal(access, (journal, found), grain, running, row) })?
            }
        }
        Ok(())
    }
}

/// Fails if an access reads unwritten bytes in a way that matters.
#[inline(never)]
fn ensure_written(access: &mut Access<'_>, written: &Written) -> Result<(), Doubt> {
    let Access { transfer, active, origin, .. } = *access;
    let size = access.pattern.size as usize;
    if size <= 8192 && written.count(origin..origin + size) == size {
        return Ok(());
    }
    ensure(active.each().all(|(warp, mask)| {
        let offsets = Offsets { origin, mask, ..access.pattern.warps[warp] };
        let is_written = |lane: usize| {
            let bytes = offsets.at(lane)..offsets.at(lane) + transfer.size() as usize;
            written.count(bytes.clone()) == bytes.len()
        };
        !unwritten::has_gap(transfer, written, &offsets)
            || lanes(mask).all(is_written)
            || (matches!(transfer.action, Action::Load)
                && unwritten::first_use(transfer, written, &offsets, true).is_none())
    }))
}

/// Loads or stores a warp at a time. `row` is room for the bytes of its lanes, side by side.
#[inline(always)]
fn through_journal(
    Access { transfer, active, pattern, origin, registers }: Access<'_>,
    (journal, found): (&mut Journal, &Allocation),
    grain: Grain,
    running: &mut Running,
    row: &mut [u8],
) -> Result<(), Doubt> {
    let size = transfer.size() as usize;
    let (segments, first) = pattern.segments(size, active, origin, grain)?;
    for segments in segments.chunk_by(|a, b| a.warp() == b.warp()) {
        let (warp, line) = (segments[0].warp(), |segment: &Segment| first + segment.line as usize);
        let place =
            |segment: &Segment| (usize::from(segment.rank) << grain.shift) - warp * LANES * size;
        let registers = &mut registers[warp];
        if matches!(transfer.action, Action::Load) {
            for segment in segments {
                journal.read(
                    (line(segment), segment),
                    found,
                    &mut row[place(segment)..],
                    running,
                )?;
            }
            moves::load(
                transfer,
                registers,
                row,
                &Offsets::side_by_side(size as u32, active.masks[warp]),
            );
            continue;
        }
        let row: &[u8] = match transfer.data[..] {
            [only] if size == 4 && only.bank == Bank::Narrow => {
                bytemuck::bytes_of(u32::row(registers, only.index))
            }
            [only] if size == 8 && only.bank == Bank::Wide => {
                bytemuck::bytes_of(u64::row(registers, only.index))
            }
            _ => {
                moves::store(transfer, registers, row, &Offsets::side_by_side(size as u32, ALL));
                row
            }
        };
        for segment in segments {
            journal.write((line(segment), segment), &row[place(segment)..], running)?;
        }
    }
    Ok(())
}

/// Writes the cores' changes to `memory` and returns true, unless the order of the blocks may have mattered.
pub(super) fn commit(changes: Vec<Changes>, memory: &mut Memory, cores: Cores) -> bool {
    let mut all = Vec::from_iter(changes.iter().flatten());
    all.sort_by_key(|it| it.slot);
    let allocations = all.chunk_by(|a, b| a.slot == b.slot).map(|uses| {
        (
            uses,
            Vec::from_iter(
                uses.iter().filter_map(|it| it.journal.as_ref()).filter(|it| !it.is_empty()),
            ),
        )
    });
    let allocations = Vec::from_iter(allocations);
    let count = |journals: &[&Journal]| {
        (journals.iter().map(|it| it.bytes()).sum::<usize>() / PART).clamp(1, cores.count)
    };
    let is_apart = |(uses, journals): &(&[&Use], Vec<&Journal>)| {
        let is_apart =
            |own: usize| journals[..own].iter().all(|other| journals[own].is_apart_from(other));
        (journals.is_empty() || uses.iter().all(|it| it.sums.is_empty()))
            && all_of(
                cores,
                count(journals).min(journals.len().saturating_sub(1)),
                1..journals.len(),
                is_apart,
            )
    };
    if !allocations.iter().all(is_apart) {
        return false;
    }
    for (uses, journals) in &allocations {
        let found = memory.slot_mut(uses[0].slot);
        found.steers |= uses.iter().any(|it| it.steers);
        for own in uses.iter() {
            for (word, sum) in found.bytes.as_chunks_mut().0.iter_mut().zip(&own.sums) {
                *word = u32::from_le_bytes(*word).wrapping_add(*sum).to_le_bytes();
            }
        }
        let part = found.bytes.len().div_ceil(count(journals)).next_multiple_of(PAGE);
        all_of(
            cores,
            count(journals),
            found.bytes.chunks_mut(part).enumerate(),
            |(index, bytes)| {
                journals.iter().for_each(|it| it.write_back(index * part, bytes));
                true
            },
        );
        for journal in journals.iter() {
            if !found.written.is_complete() {
                journal.each_change(0..usize::MAX, |offset, new| {
                    _ = found.written.mark(offset..offset + new.len())
                });
            }
        }
    }
    true
}
