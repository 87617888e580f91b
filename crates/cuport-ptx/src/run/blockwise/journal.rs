//! What the blocks on one core have done to one allocation that the kernel may write.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::claims::{Claims, Grain, Segment};
use super::{DOUBT, Doubt, ensure};
use crate::registers::{LANES, lanes};
use crate::vectors::vectorised;
use crate::{Allocation, Operation};

/// The granules of a line that have been read and written.
#[derive(Clone, Copy, Default)]
struct Uses {
    read: u32,
    written: u32,
}

#[derive(Clone, Copy)]
struct Line {
    number: u32,
    /// The last block to use the line, its uses, and the index of its `Claims`.
    block: u64,
    own: Uses,
    claims: u32,
    earlier: Uses,
    /// One more than the index of the line's new contents, if it has been written.
    contents: u32,
}

impl Line {
    fn uses(&self) -> Uses {
        Uses {
            read: self.own.read | self.earlier.read,
            written: self.own.written | self.earlier.written,
        }
    }
}

/// The block that is running, and what its threads have used.
#[derive(Default)]
pub(super) struct Running {
    pub(super) block: u64,
    pub(super) phase: u64,
    /// The block has the first `count` of these.
    pub(super) claims: Vec<Claims>,
    pub(super) count: usize,
}

#[derive(Default)]
pub(super) struct Journal {
    /// For each line of the allocation, one more than its index in `lines`, or zero.
    table: Vec<u32>,
    lines: Vec<Line>,
    contents: Vec<u8>,
    /// The base-2 logarithm of the bytes in a granule.
    shift: u32,
}

/// `copy_from_slice`, without a call for the commonest lengths.
#[inline(always)]
fn copy(to: &mut [u8], from: &[u8]) {
    match from.len() {
        128 => to[..128].copy_from_slice(from),
        4 => to[..4].copy_from_slice(from),
        8 => to[..8].copy_from_slice(from),
        length => to[..length].copy_from_slice(from),
    }
}

/// The runs of set bits.
fn runs(mask: u32) -> impl Iterator<Item = Range<usize>> {
    lanes(mask & !(mask << 1))
        .map(move |first| first..first + (mask >> first).trailing_ones() as usize)
}

impl Journal {
    /// Those that no launch is using. Fresh memory from the system is slow.
    fn spare() -> MutexGuard<'static, Vec<Self>> {
        static SPARE: Mutex<Vec<Journal>> = Mutex::new(Vec::new());
        SPARE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn new(size: u64, grain: Grain) -> Self {
        let (mut own, lines) = (
            Self::spare().pop().unwrap_or_default(),
            (size as usize).div_ceil(LANES << grain.shift),
        );
        if own.table.len() < lines {
            own.table = vec![0; lines];
        }
        Self { shift: grain.shift, ..own }
    }

    /// Keeps its memory for a later launch, unless too much is kept.
    pub(super) fn recycle(mut self) {
        let room = |it: &Self| {
            it.contents.capacity() + it.lines.capacity() * size_of::<Line>() + 4 * it.table.len()
        };
        let mut spare = Self::spare();
        if spare.len() < 64 && spare.iter().chain([&self]).map(room).sum::<usize>() <= 256 << 20 {
            self.lines.drain(..).for_each(|line| self.table[line.number as usize] = 0);
            self.contents.clear();
            spare.push(self);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.contents.len() + size_of_val(&self.lines[..])
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The index in `lines` of a line that the running block is about to use.
    #[inline(always)]
    fn enter(&mut self, number: usize, running: &mut Running) -> usize {
        if self.table[number] == 0 {
            let (own, earlier) = Default::default();
            self.lines.push(Line {
                number: number as u32,
                block: u64::MAX,
                own,
                claims: 0,
                earlier,
                contents: 0,
            });
            self.table[number] = self.lines.len() as u32;
        }
        let index = self.table[number] as usize - 1;
        let line = &mut self.lines[index];
        if line.block != running.block {
            (line.block, line.earlier, line.own) = (running.block, line.uses(), Uses::default());
            line.claims = running.count as u32;
            // What earlier blocks have left there is for earlier phases, and so counts as nothing.
            running.count += 1;
            if running.claims.len() < running.count {
                running.claims.push(Claims::default());
            }
        }
        index
    }

    /// Where `granules` of the line with these contents are in `self.contents`.
    #[inline(always)]
    fn place(&self, contents: u32, granules: Range<usize>) -> Range<usize> {
        let start = (contents as usize - 1) * LANES;
        (start + granules.start) << self.shift..(start + granules.end) << self.shift
    }

    #[inline(always)]
    pub(super) fn read(
        &mut self,
        (number, segment): (usize, &Segment),
        found: &Allocation,
        to: &mut [u8],
        running: &mut Running,
    ) -> Result<(), Doubt> {
        let (index, mask) = (self.enter(number, running), segment.mask);
        let line = &mut self.lines[index];
        line.own.read |= mask;
        ensure(line.earlier.written & mask == 0)?;
        running.claims[line.claims as usize].add(running.phase, segment, Operation::Read, false)?;
        let (own, contents, start) = (line.own.written & mask, line.contents, number * LANES);
        for run in runs(mask & !own) {
            let range = (start + run.start) << self.shift..(start + run.end) << self.shift;
            ensure(found.written.count(range.clone()) == range.len())?;
            copy(
                &mut to[(run.start - segment.granules().start) << self.shift..],
                found.bytes.get(range).ok_or(DOUBT)?,
            );
        }
        for run in runs(own) {
            copy(
                &mut to[(run.start - segment.granules().start) << self.shift..],
                &self.contents[self.place(contents, run)],
            );
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn write(
        &mut self,
        (number, segment): (usize, &Segment),
        from: &[u8],
        running: &mut Running,
    ) -> Result<(), Doubt> {
        let (index, mask) = (self.enter(number, running), segment.mask);
        let is_fresh = self.lines[index].contents == 0;
        if is_fresh {
            match self.shift {
                0 => self.contents.extend_from_slice(&[0; LANES]),
                _ if mask == u32::MAX => self.contents.extend_from_slice(&from[..4 * LANES]),
                _ => self.contents.extend_from_slice(&[0; 4 * LANES]),
            }
            self.lines[index].contents = ((self.contents.len() / LANES) >> self.shift) as u32;
        }
        let place = self.place(self.lines[index].contents, segment.granules());
        let (line, to) = (&mut self.lines[index], &mut self.contents[place]);
        let changes = line.uses().written & mask == 0 || *to != from[..to.len()];
        if !(is_fresh && to.len() == 4 * LANES) {
            copy(to, &from[..to.len()]);
        }
        // A granule that has had two values counts as read, so that no other block may store to it.
        line.own.read |= if changes { line.own.written & mask } else { 0 };
        line.own.written |= mask;
        ensure((line.earlier.read | if changes { line.earlier.written } else { 0 }) & mask == 0)?;
        running.claims[line.claims as usize].add(running.phase, segment, Operation::Write, changes)
    }

    /// Whether neither has read what the other has written, and both have written the same where both have.
    pub(super) fn is_apart_from(&self, other: &Self) -> bool {
        self.lines.iter().all(|line| {
            let Some(theirs) = other.table[line.number as usize]
                .checked_sub(1)
                .map(|it| &other.lines[it as usize])
            else {
                return true;
            };
            let (a, b) = (line.uses(), theirs.uses());
            let is_equal = |run: Range<usize>| {
                self.contents[self.place(line.contents, run.clone())]
                    == other.contents[other.place(theirs.contents, run)]
            };
            a.read & b.written | a.written & b.read == 0
                && runs(a.written & b.written).all(is_equal)
        })
    }

    /// Calls `visit` with the offset and the bytes of each stretch that has been written, among the offsets `within`.
    /// Those must not divide a line.
    #[inline(always)]
    pub(super) fn each_change(&self, within: Range<usize>, mut visit: impl FnMut(usize, &[u8])) {
        for line in self
            .lines
            .iter()
            .filter(|line| within.contains(&((line.number as usize * LANES) << self.shift)))
        {
            for run in runs(line.uses().written) {
                visit(
                    (line.number as usize * LANES + run.start) << self.shift,
                    &self.contents[self.place(line.contents, run)],
                );
            }
        }
    }

    /// Writes its changes into `bytes`, which start at the offset `start`.
    pub(super) fn write_back(&self, start: usize, bytes: &mut [u8]) {
        vectorised!({
            self.each_change(
                start..start + bytes.len(),
                #[inline(always)]
                |offset, new| copy(&mut bytes[offset - start..], new),
            )
        })
    }
}
