//! Computes each lane's offset within one piece of memory, and recognises patterns in the offsets.
//!
//! The commonest pattern is a row, in which the lanes access consecutive addresses. Knowing the
//! pattern lets the moves and the checks handle many lanes at once.

use std::hint::black_box;
use std::ops::Range;

use crate::program::{Action, Transfer};
use crate::races::order::Epoch;
use crate::races::shared::WarpAccess;
use crate::registers::{ALL, Bank, LANES, Mask, Registers, Value, union};

/// Patterns are also looked for within each group of this many lanes, because the blocks of old
/// programs are often 8 or 16 threads wide.
pub(super) const OCTET: usize = 8;
/// The most bytes that one `Offsets` spans, so that each offset fits in 32 bits.
const WINDOW: u64 = 1 << 31;

/// Each lane's number. It is read through `black_box`, because a compiler that knows the value for
/// lane 0 handles that lane separately, which misaligns the vector code for all the others.
static INDICES: [u32; LANES] = {
    let (mut indices, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        indices[lane] = lane as u32;
        lane += 1;
    }
    indices
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// Each lane's bytes directly follow those of the lane before.
    Row,
    /// The lanes of each octet form a row, but the warp as a whole does not.
    Rows,
    /// Within each octet, all lanes access the same address.
    Same,
    Loose,
}

/// The offset of each lane in one access. Lanes outside `mask` also have an offset that is in
/// bounds and fits `shape`, so that a load can read all 32 lanes without testing the mask.
#[derive(Clone, Copy)]
pub(super) struct Offsets {
    /// Each lane's offset in bytes, counted from `origin`.
    pub(super) of: [u32; LANES],
    pub(super) origin: usize,
    pub(super) mask: Mask,
    pub(super) shape: Shape,
}

impl Transfer {
    pub(super) fn address(&self, registers: &Registers, lane: usize) -> u64 {
        match self.base.bank {
            Bank::Wide => u64::row(registers, self.base.index)[lane].wrapping_add(self.offset),
            _ => u32::row(registers, self.base.index)[lane].wrapping_add(self.offset as u32).into(),
        }
    }
}

/// Each lane's distance from lane 0 in a row of accesses of `size` bytes, which is a power of two.
#[inline(always)]
fn ramp(size: u32) -> [u32; LANES] {
    let indices = black_box(&INDICES);
    u32::collect(|lane| indices[lane] << size.trailing_zeros())
}

#[inline(always)]
fn any(value: impl Fn(usize) -> u32) -> bool {
    let values = u32::collect(value);
    union(|lane| values[lane]) != 0
}

impl Offsets {
    /// The offsets of those lanes of `mask` whose accesses are aligned and lie within the addresses
    /// `span`. The caller has checked that for the first lane of `mask`, whose address is `lead`.
    #[inline(always)]
    pub(super) fn gather(
        transfer: &Transfer,
        registers: &Registers,
        (mut mask, lead): (Mask, u64),
        span: Range<u64>,
    ) -> Self {
        let (size, first) = (transfer.size() as u32, mask.trailing_zeros());
        let origin = (lead - span.start).saturating_sub(WINDOW / 2);
        let start = span.start + origin;
        let last = (span.end - start).min(WINDOW) as u32 - size;
        let shift = transfer.offset.wrapping_sub(start);
        let (mut of, high) = if transfer.base.bank == Bank::Wide {
            let bases = u64::row(registers, transfer.base.index);
            let wide = u64::collect(|lane| bases[lane].wrapping_add(shift));
            (u32::collect(|lane| wide[lane] as u32), u32::collect(|lane| (wide[lane] >> 32) as u32))
        } else {
            let bases = u32::row(registers, transfer.base.index);
            (u32::collect(|lane| bases[lane].wrapping_add(shift as u32)), [0; LANES])
        };
        let lead = (lead - start) as u32;
        let flaws = u32::collect(|lane| {
            high[lane] | (of[lane].max(last) ^ last) | (of[lane] ^ lead) & (size - 1)
        });
        let begin = lead.wrapping_sub(first * size);
        let ramp = ramp(size);
        let row = u32::collect(|lane| begin.wrapping_add(ramp[lane]));
        let shape = if mask == ALL && !any(|lane| flaws[lane]) {
            // For each position in an octet, `distances` collects the bits of that lane's distance
            // from its octet's first lane, and `deviations` the bits in which that distance differs
            // from the one in a row. An array of zeros means that all four octets fit the pattern.
            let (mut distances, mut deviations) = ([0; OCTET], [0; OCTET]);
            for octet in of.as_chunks::<OCTET>().0 {
                let first = *black_box(&octet[0]);
                for place in 0..OCTET {
                    distances[place] |= octet[place].wrapping_sub(first);
                    deviations[place] |= octet[place].wrapping_sub(first) ^ ramp[place];
                }
            }
            match () {
                () if distances == [0; OCTET] => Shape::Same,
                () if !any(|lane| of[lane] ^ row[lane]) => Shape::Row,
                () if deviations == [0; OCTET] => Shape::Rows,
                () => Shape::Loose,
            }
        } else {
            mask &= bool::collect(|lane| flaws[lane] == 0);
            let fits = begin <= lead && row[LANES - 1] <= last;
            if fits && mask & bool::collect(|lane| of[lane] != row[lane]) == 0 {
                of = row;
                Shape::Row
            } else {
                of = u32::collect(|lane| if mask & 1 << lane != 0 { of[lane] } else { lead });
                if any(|lane| of[lane] ^ lead) { Shape::Loose } else { Shape::Same }
            }
        };
        Self { of, origin: origin as usize, mask, shape }
    }

    /// The offsets for the lanes of `mask`, provided that the 32-bit addresses of all lanes, even
    /// those outside `mask`, form an aligned row within `span`.
    #[inline(always)]
    pub(super) fn row(
        transfer: &Transfer,
        registers: &Registers,
        mask: Mask,
        span: Range<u64>,
    ) -> Option<Self> {
        let (bases, size) = (u32::row(registers, transfer.base.index), transfer.size() as u32);
        let (first, ramp) = (bases[0], ramp(size));
        let start = u64::from(first.wrapping_add(transfer.offset as u32));
        let fits = start >= span.start && start + LANES as u64 * u64::from(size) <= span.end;
        (fits
            && start as u32 & (size - 1) == 0
            && !any(|lane| bases[lane].wrapping_sub(ramp[lane]) ^ first))
        .then_some(())?;
        let begin = (start - span.start) as u32;
        Some(Self {
            of: u32::collect(|lane| begin + ramp[lane]),
            origin: 0,
            mask,
            shape: Shape::Row,
        })
    }

    /// The offsets of a row that starts at zero.
    #[inline(always)]
    pub(super) fn side_by_side(size: u32, mask: Mask) -> Self {
        Self { of: ramp(size), origin: 0, mask, shape: Shape::Row }
    }

    #[inline(always)]
    pub(super) fn at(&self, lane: usize) -> usize {
        self.origin + self.of[lane] as usize
    }

    /// Converts the access into the form that the race check on shared memory takes.
    #[inline(always)]
    pub(super) fn visit(&self, epoch: Epoch, transfer: &Transfer) -> WarpAccess {
        let mut mask = self.mask;
        let is_read = matches!(transfer.action, Action::Load);
        // If all lanes read one address, recording the first and the last is enough. Any thread
        // that later writes there differs from at least one of the two.
        if is_read
            && self.shape == Shape::Same
            && (1..4).all(|octet| self.of[octet * OCTET] == self.of[0])
        {
            mask = 1 << mask.trailing_zeros() | 1 << mask.ilog2();
        }
        let (size, is_row) = (transfer.size() as u8, self.shape == Shape::Row);
        WarpAccess { epoch, mask, size, is_read, is_row, offsets: self.of }
    }

    /// The range of bytes that the active lanes cover, if they form a row with no gap.
    #[inline(always)]
    pub(super) fn stretch(&self, size: usize) -> Option<Range<usize>> {
        let first = self.mask.trailing_zeros();
        let is_unbroken = (self.mask >> first).wrapping_add(1) & self.mask >> first == 0;
        (self.shape == Shape::Row && is_unbroken)
            .then(|| self.at(first as usize % LANES)..self.at(self.mask.ilog2() as usize) + size)
    }
}
