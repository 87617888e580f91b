//! Which bytes of a piece of memory have been written.

use std::ops::Range;

use super::{Bits, PAGE};
use crate::registers::LANES;

/// The shortest unwritten stretch that cannot be the padding of a struct.
const LONGER_THAN_PADDING: usize = 16;
/// Memory of at least this size is taken for an array, and not for one struct.
const LONGEST_STRUCT: usize = 128;

#[derive(Debug, Clone, Default)]
pub(crate) struct Written {
    size: usize,
    missing: usize,
    /// One bit for each byte. It is allocated at the first write that covers only a part of the
    /// memory.
    bits: Vec<u64>,
}

impl Written {
    pub(crate) fn nothing(size: usize) -> Self {
        Self { size, missing: size, bits: Vec::new() }
    }

    pub(crate) fn forget(&mut self) {
        self.missing = self.size;
        // `memset` is very slow on the dangling pointer of an empty vector.
        if !self.bits.is_empty() {
            self.bits.fill(0);
        }
    }

    #[inline]
    pub(crate) fn is_complete(&self) -> bool {
        self.missing == 0
    }

    pub(crate) fn is_untouched(&self) -> bool {
        self.missing == self.size
    }

    /// The index of each word of the bitmap that `range` overlaps, with a mask of the range's bits
    /// in that word.
    #[inline(always)]
    pub(super) fn words(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
        let words = if range.is_empty() { 0..0 } else { range.start / 64..range.end.div_ceil(64) };
        words.map(move |word| {
            let from = range.start.saturating_sub(word * 64);
            let to = (range.end - word * 64).min(64);
            (word, u64::MAX >> (64 - (to - from)) << from)
        })
    }

    /// Marks `range` as written, and returns whether any of its bytes was unwritten before.
    #[inline(always)]
    pub(crate) fn mark(&mut self, range: Range<usize>) -> bool {
        let missing = self.missing;
        if self.is_complete() || (range.len() == self.size && self.size > PAGE) {
            self.missing = 0;
            return missing != 0;
        }
        if self.bits.is_empty() {
            self.bits = vec![0; self.size.div_ceil(64)];
        }
        for (word, bits) in Self::words(range) {
            self.missing -= (bits & !self.bits[word]).count_ones() as usize;
            self.bits[word] |= bits;
        }
        self.missing != missing
    }

    /// Marks `range` as unwritten. The memory must not have been written all at once.
    pub(crate) fn unmark(&mut self, range: Range<usize>) {
        for (word, bits) in Self::words(range) {
            if let Some(own) = self.bits.get_mut(word) {
                self.missing += (bits & *own).count_ones() as usize;
                *own &= !bits;
            }
        }
    }

    /// How many bytes of `range` have been written.
    #[inline(always)]
    pub(crate) fn count(&self, range: Range<usize>) -> usize {
        match self.missing {
            0 => range.len(),
            _ if self.bits.is_empty() => 0,
            _ => {
                let mut count = 0;
                for (word, bits) in Self::words(range) {
                    count += (self.bits[word] & bits).count_ones() as usize;
                }
                count
            }
        }
    }

    /// Whether the `size` bytes at `origin` plus each offset have all been written. A `true` is
    /// certain, but a `false` is not: it is also the answer if there is no bitmap, or if an access
    /// straddles two of its words.
    #[inline]
    pub(crate) fn has_all(&self, origin: usize, offsets: &[u32; LANES], size: usize) -> bool {
        let ones = (1_u64 << size) - 1;
        !self.bits.is_empty()
            && offsets.iter().fold(ones, |all, &offset| {
                let byte = origin + offset as usize;
                all & self.bits[byte / 64] >> (byte % 64)
            }) == ones
    }

    /// The bitmap of one page. Bytes past the end of the memory count as written.
    #[inline]
    pub(super) fn page(&self, page: usize) -> Bits {
        if self.is_complete() {
            return [u64::MAX; PAGE / 64];
        }
        std::array::from_fn(|index| {
            let word = page * PAGE / 64 + index;
            let inside = self.size.saturating_sub(word * 64).min(64) as u32;
            self.bits.get(word).copied().unwrap_or(0) | u64::MAX.unbounded_shl(inside)
        })
    }

    /// Extends the tracked memory by one page, whose bitmap is `page`.
    #[inline]
    pub(super) fn append(&mut self, page: Bits) {
        let missing = page.iter().map(|bits| bits.count_zeros() as usize).sum::<usize>();
        if missing > 0 || !self.is_complete() {
            // No bitmap is kept while all pages are fully written, so their bits may have to be
            // filled in first.
            self.bits.resize(self.size / 64, u64::MAX);
            self.bits.extend(page);
        }
        (self.size, self.missing) = (self.size + PAGE, self.missing + missing);
    }

    /// Marks those bytes of a page whose bits are set.
    pub(crate) fn mark_page(&mut self, page: usize, bits: &Bits) {
        if self.is_complete() {
            return;
        }
        if self.bits.is_empty() {
            self.bits = vec![0; self.size.div_ceil(64)];
        }
        for (word, bits) in self.bits[page * PAGE / 64..].iter_mut().zip(bits) {
            self.missing -= (bits & !*word).count_ones() as usize;
            *word |= bits;
        }
    }

    /// Appends the written stretches of `range` to `found`.
    pub(crate) fn stretches(&self, range: Range<usize>, found: &mut Vec<Range<usize>>) {
        match self.count(range.clone()) {
            0 => {}
            count if count == range.len() => match found.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => found.push(range),
            },
            _ => {
                let middle = range.start.midpoint(range.end);
                self.stretches(range.start..middle, found);
                self.stretches(middle..range.end, found);
            }
        }
    }

    /// Whether the unwritten byte at `offset` lies in a gap short enough to be padding.
    pub(crate) fn may_be_padding(&self, offset: usize) -> bool {
        let unwritten = |byte: &usize| self.count(*byte..byte + 1) == 0;
        let before = (0..offset).rev().take(LONGER_THAN_PADDING).take_while(unwritten).count();
        let after = (offset..self.size).take(LONGER_THAN_PADDING).take_while(unwritten).count();
        // In an array of structs, the earlier ones would have padding too.
        let is_tail = offset + after == self.size
            && self.missing == before + after
            && self.size >= LONGEST_STRUCT;
        // No struct starts with padding.
        !is_tail && before < offset && before + after < LONGER_THAN_PADDING
    }
}
