//! The atomic operations that a worker puts off, since nothing uses their results.
//!
//! They are carried out later in the order of the blocks, so that even sums of floats come out as
//! they do on one core.

use super::offsets::Offsets;
use crate::program::{Atomic, Transfer};
use crate::registers::{Registers, lanes};
use crate::sharing::ACCESSOR_BITS;

/// The number of words for which the latest entry is remembered.
const RECENT: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// The address, and below it the accessor.
    key: u64,
    pub(super) operand: u64,
}

impl Entry {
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

    pub(super) fn start_batch(&mut self) {
        self.start = self.entries.len();
    }

    /// Notes a warp's operation on the allocation at `base`. Where the order of two operations on
    /// one word cannot matter, they share an entry, so a histogram takes one for each bin.
    #[inline(never)]
    pub(super) fn add(
        &mut self,
        (transfer, atomic): (&Transfer, &Atomic),
        registers: &Registers,
        base: u64,
        offsets: &Offsets,
    ) {
        let (recent, last) = (&mut self.recent[..RECENT], transfer.size() - 1);
        for lane in lanes(offsets.mask) {
            let address = base + offsets.at(lane) as u64;
            let key = address << ACCESSOR_BITS | u64::from(transfer.accessor);
            let operand = registers.get(atomic.operands[0], lane);
            let [low, high] = [address, address + last].map(|byte| byte as usize / 4 % RECENT);
            let latest = recent[low] as usize;
            let may_join =
                atomic.is_associative && latest >= self.start && recent[low] == recent[high];
            match self.entries.get_mut(latest) {
                Some(entry) if may_join && entry.key == key => {
                    entry.operand = atomic.apply(entry.operand, [operand; 2], true)
                }
                _ => {
                    let index = self.entries.len() as u32;
                    (recent[low], recent[high]) = (index, index);
                    self.entries.push(Entry { key, operand });
                }
            }
        }
    }
}
