//! Collects the atomic operations that a worker defers, which it can do if their results are
//! unused.
//!
//! `merge` carries them out later in the order of the blocks, so that even sums of floats come out
//! as they do on one core.

use super::offsets::Offsets;
use crate::program::{Atomic, Program, Transfer};
use crate::races::ACCESSOR_BITS;
use crate::registers::{LANES, Registers, lanes};
use crate::vectors::vectorised;

/// The number of slots in `DeferredAtomics::recent`.
const RECENT: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// The address in the high bits, and the accessor's index in the low `ACCESSOR_BITS`.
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
pub(super) struct DeferredAtomics {
    pub(super) entries: Vec<Entry>,
    /// The index of the first entry that a new operation may be combined with. The entries before
    /// it belong to earlier batches.
    start: usize,
    /// The index of the latest entry for each 4-byte word, hashed by the word's address modulo
    /// `RECENT`.
    recent: Vec<u32>,
}

impl DeferredAtomics {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.recent.clear();
        self.recent.resize(RECENT, u32::MAX);
    }

    /// Starts a new batch. Other workers' batches may come between two of this worker's, so
    /// operations are combined across batches only if all of the kernel's atomics commute.
    pub(super) fn start_batch(&mut self, program: &Program) {
        self.start = if program.atomics_commute { 0 } else { self.entries.len() };
    }

    /// Records a warp's atomic operation on the allocation at `base`. Where the order of two
    /// operations on one word cannot matter, they are combined into one entry, so that a histogram
    /// needs only one entry for each bin.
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
            let operands = registers.widened(atomic.operands[0]);
            let base = base + offsets.origin as u64;
            let start = if atomic.is_associative { self.start } else { usize::MAX };
            let accessor = transfer.accessor;
            let is_counting = atomic.update.is_none() && last == 3;
            let mut mask = offsets.mask;
            // A fast loop handles the commonest case: 32-bit integer additions to words that
            // already have an entry, as in a histogram. The general loop below takes the lanes that
            // are left.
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
