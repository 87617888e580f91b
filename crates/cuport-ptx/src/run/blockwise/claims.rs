//! Which thread has used each granule of memory since the last barrier. A granule is a word or a byte, and
//! a line is 32 of them. The lanes of a warp that access consecutive addresses are checked as one range.

use std::ops::Range;

use super::threads::MOST_WARPS;
use super::{Doubt, Needs, ensure};
use crate::Operation;
use crate::registers::{LANES, Mask, Value, lanes};
use crate::run::offsets::{Offsets, Shape};

/// The granules that one warp's access uses in one line.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub(super) line: u32,
    /// A bit for each granule. They are consecutive.
    pub(super) mask: u32,
    /// The lanes that use the range which this is a part of.
    pub(super) lanes: Mask,
    /// The position of the first granule among those of the block's threads, if they all lay side by side.
    pub(super) rank: u16,
    /// Each thread has two to the power of this granules.
    shift: u8,
}

impl Segment {
    #[inline(always)]
    pub(super) fn granules(&self) -> Range<usize> {
        self.mask.trailing_zeros() as usize..LANES - self.mask.leading_zeros() as usize
    }

    #[inline(always)]
    pub(super) fn warp(&self) -> usize {
        usize::from(self.rank >> self.shift) / LANES % MOST_WARPS
    }

    #[inline(always)]
    fn owners(&self) -> Owners {
        Owners::InOrder(self.rank.wrapping_sub(self.mask.trailing_zeros() as u16), self.shift)
    }
}

/// Which thread has each granule of a line.
#[derive(Clone, Copy, PartialEq)]
enum Owners {
    /// The granule's number plus the first of these, shifted right by the second.
    InOrder(u16, u8),
    Listed,
}

/// The thread of `granule` in the order that `Owners::InOrder` describes.
#[inline(always)]
fn thread(start: u16, shift: u8, granule: usize) -> u16 {
    start.wrapping_add(granule as u16) >> (shift % 16)
}

/// How a kind of memory is divided.
#[derive(Clone, Copy)]
pub(super) struct Grain {
    /// The base-2 logarithm of the bytes in a granule.
    pub(super) shift: u32,
    finer: Needs,
}

impl Grain {
    pub(super) fn new(needs: Needs, finer: Needs) -> Self {
        Self { shift: if needs.has(finer) { 0 } else { 2 }, finer }
    }

    /// Adds the segments of a warp's access, in which each lane uses `size` bytes.
    #[inline(always)]
    pub(super) fn divide(
        self,
        offsets: &Offsets,
        size: usize,
        warp: usize,
        segments: &mut Vec<Segment>,
    ) -> Result<(), Doubt> {
        let shift = size.trailing_zeros().checked_sub(self.shift).ok_or(Doubt(self.finer))?;
        let mut follows = offsets.mask & offsets.mask << 1;
        if offsets.shape != Shape::Row {
            let mut before = [0; LANES];
            before[1..].copy_from_slice(&offsets.of[..LANES - 1]);
            follows &=
                bool::collect(|lane| offsets.of[lane] == before[lane].wrapping_add(size as u32));
        }
        for lane in lanes(offsets.mask & !follows) {
            let length = 1 + (follows >> lane >> 1).trailing_ones() as usize;
            let (mut granule, mut left) = (offsets.at(lane) >> self.shift, length << shift);
            let (mut rank, lanes) =
                ((warp * LANES + lane) << shift, u32::MAX >> (LANES - length) << lane);
            while left > 0 {
                let count = left.min(LANES - granule % LANES);
                let (line, mask) =
                    ((granule / LANES) as u32, u32::MAX >> (LANES - count) << (granule % LANES));
                segments.push(Segment { line, mask, lanes, rank: rank as u16, shift: shift as u8 });
                (granule, rank, left) = (granule + count, rank + count, left - count);
            }
        }
        Ok(())
    }
}

/// The uses of one line. Each mask has a bit for each granule.
#[derive(Clone, Copy, Default)]
pub(super) struct Claims {
    /// The stretch between two barriers that these are for.
    phase: u64,
    read: u32,
    written: u32,
    /// Added to by an atomic operation whose result is not used.
    updated: u32,
    /// Used by more than one thread.
    is_common: u32,
    /// The first thread to use each granule. The list is filled in only when it is needed.
    owners: Option<Owners>,
    list: [u16; LANES],
}

impl Claims {
    /// Gives the granules of `segment` that are not `used` to its threads, and returns those that others have.
    #[inline(always)]
    fn take(&mut self, segment: &Segment, used: u32) -> u32 {
        let start = segment.rank.wrapping_sub(segment.mask.trailing_zeros() as u16);
        if let Some(Owners::InOrder(start, shift)) = self.owners.replace(Owners::Listed) {
            self.list = std::array::from_fn(|granule| thread(start, shift, granule));
        }
        let mut others = 0;
        if segment.granules().len() <= 4 {
            for granule in lanes(segment.mask) {
                let own = thread(start, segment.shift, granule);
                self.list[granule] =
                    if used & 1 << granule == 0 { own } else { self.list[granule] };
                others |= u32::from(self.list[granule] != own) << granule;
            }
            return others;
        }
        let threads: [u16; LANES] =
            std::array::from_fn(|granule| thread(start, segment.shift, granule));
        lanes(segment.mask & !used).for_each(|granule| self.list[granule] = threads[granule]);
        segment.mask & bool::collect(|granule| self.list[granule] != threads[granule])
    }

    /// Notes an access, and fails if its order with an earlier one could matter. Threads may store the same
    /// value, so `changes` says whether a store has changed any of the bytes.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        phase: u64,
        segment: &Segment,
        operation: Operation,
        changes: bool,
    ) -> Result<(), Doubt> {
        if self.phase != phase {
            (self.phase, self.read, self.written, self.updated, self.is_common) =
                (phase, 0, 0, 0, 0);
        }
        let (mask, used) = (segment.mask, self.read | self.written | self.updated);
        let mut others = self.is_common & mask;
        if used == 0 {
            self.owners = Some(segment.owners());
        } else if self.owners != Some(segment.owners()) {
            others |= self.take(segment, used);
        }
        let (hostile, own) = match operation {
            Operation::Read => (self.written | self.updated, &mut self.read),
            Operation::Atomic => (self.written | self.read, &mut self.updated),
            Operation::Write if changes => {
                // A granule that has had two values counts as read, so that no other thread may store to it.
                self.read |= self.written & mask;
                (u32::MAX, &mut self.written)
            }
            Operation::Write => (self.read | self.updated, &mut self.written),
        };
        *own |= mask;
        self.is_common |= others;
        ensure(others & hostile == 0)
    }
}
