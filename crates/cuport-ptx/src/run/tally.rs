//! The atomic operations that a worker puts off, since nothing uses their results.
//!
//! They are carried out later in the order of the blocks, so that even sums of floats come out as
//! they do on one core.

use super::offsets::Offsets;
use crate::program::{Atomic, Program, Transfer};
use crate::registers::{LANES, Registers, lanes};
use crate::sharing::ACCESSOR_BITS;
use crate::vectors::vectorised;

/// The number of words for which the latest entry is remembered.
const RECENT: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// The address, and below it the accessor.
    key: u64,
    pub(super) operand: u64,
}

impl Entry {
    #[inline(always)]
    fn key(address: u64, accessor: u32) -> u64 {
        address << ACCESSOR_BITS | u64::from(accessor)
    }

    pub(super) fn address(self) -> u64 {
        self.key >> ACCESSOR_BITS
    }

    pub(super) fn accessor(self) -> usize {
        self.key as usize % (1 << ACCESSOR_BITS)
    }
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) entries: Vec<Entry>,
    /// The entries before this one belong to earlier batches.
    start: usize,
    /// For each remainder of a word's address, the latest entry that reaches such a word.
    recent: Vec<u32>,
}

impl Tally {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.recent.clear();
        self.recent.resize(RECENT, u32::MAX);
    }

    /// Other workers' batches come between this worker's, so its entries stay apart if that can matter.
    pub(super) fn start_batch(&mut self, program: &Program) {
        self.start = if program.atomics_commute { 0 } else { self.entries.len() };
    }

    /// Notes a warp's operation on the allocation at `base`. Where the order of two operations on
    /// one word cannot matter, they share an entry, so a histogram takes one for each bin.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        (transfer, atomic): (&Transfer, &Atomic),
        registers: &Registers,
        base: u64,
        offsets: &Offsets,
    ) {
        vectorised!({
            let (recent, last) = (&mut self.recent[..RECENT], transfer.size() - 1);
            let (operands, base) =
                (registers.widened(atomic.operands[0]), base + offsets.origin as u64);
            let (start, accessor) =
                (if atomic.is_associative { self.start } else { usize::MAX }, transfer.accessor);
            let is_counting = atomic.update.is_none() && last == 3;
            let mut mask = offsets.mask;
            // The commonest case, a histogram whose bins all have entries, has a loop of its own.
            while is_counting && mask != 0 {
                let lane = mask.trailing_zeros() as usize % LANES;
                let address = base + u64::from(offsets.of[lane]);
                let latest = recent[address as usize / 4 % RECENT] as usize;
                match self.entries.get_mut(latest) {
                    Some(entry)
                        if latest >= start && entry.key == Entry::key(address, accessor) =>
                    {
                        entry.operand = entry.operand.wrapping_add(operands[lane]);
                        mask &= mask - 1;
                    }
                    _ => break,
                }
            }
            for lane in lanes(mask) {
                let address = base + u64::from(offsets.of[lane]);
                let (key, operand) = (Entry::key(address, accessor), operands[lane]);
                let [low, high] = [address, address + last].map(|byte| byte as usize / 4 % RECENT);
                let latest = recent[low] as usize;
                match self.entries.get_mut(latest) {
                    Some(entry)
                        if latest >= start && recent[low] == recent[high] && entry.key == key =>
                    {
                        entry.operand = atomic.apply(entry.operand, [operand; 2], true)
                    }
                    _ => {
                        let index = self.entries.len() as u32;
                        (recent[low], recent[high]) = (index, index);
                        self.entries.push(Entry { key, operand });
                    }
                }
            }
        })
    }
}
