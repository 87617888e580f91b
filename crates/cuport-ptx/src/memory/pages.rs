//! A worker's private copies of the pages that it uses in one allocation.
//!
//! When a launch runs on several cores, each worker thread reads and writes such copies in place of
//! the allocation. The changes are written back only if no worker has touched a byte that another
//! one changed.

use std::ops::Range;

use super::{Allocation, Written};

pub(crate) const PAGE: usize = 512;

/// One bit for each byte of a page.
pub(crate) type Bits = [u64; PAGE / 64];

/// Which bytes of a page a worker has read or written, and which of them it has changed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub(crate) touched: Bits,
    pub(crate) changed: Bits,
}

impl Usage {
    #[inline]
    pub(crate) fn note(&mut self, bytes: Range<usize>, is_changed: bool) {
        for (word, bits) in Written::words(bytes) {
            self.touched[word] |= bits;
            self.changed[word] |= if is_changed { bits } else { 0 };
        }
    }

    /// Whether one of the two has changed a byte that the other has touched.
    pub(crate) fn collides(&self, other: &Self) -> bool {
        (0..PAGE / 64).any(|word| {
            self.changed[word] & other.touched[word] | other.changed[word] & self.touched[word] != 0
        })
    }

    pub(crate) fn touches(&self, bytes: Range<usize>) -> bool {
        Written::words(bytes).any(|(word, bits)| self.touched[word] & bits != 0)
    }
}

/// The copied pages. They lie one after another in `bytes`, in the order of their first use.
#[derive(Default)]
pub(crate) struct Pages {
    /// For each page of the allocation, 1 plus the index of its copy, or else 0.
    table: Vec<u32>,
    /// For each copy, the page that it was made from.
    pub(crate) origins: Vec<u32>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) written: Written,
    /// One entry for each copy, filled in when the worker has finished.
    pub(crate) usage: Vec<Usage>,
}

impl Pages {
    /// Drops the copies, but keeps the vectors' capacity for the next launch.
    pub(crate) fn clear(&mut self) {
        (self.table, self.written) = Default::default();
        self.origins.clear();
        self.bytes.clear();
        self.usage.clear();
    }

    /// The index in `bytes` of the copy of the byte at `offset`. Its page is copied on first use.
    #[inline(always)]
    pub(crate) fn place(&mut self, source: &Allocation, offset: usize) -> usize {
        let copy = self.copy_of(offset / PAGE).unwrap_or_else(|| self.add(source, offset / PAGE));
        copy * PAGE + offset % PAGE
    }

    /// The index in `bytes` at which the copy of `span` starts, or `None` if `span` crosses into a
    /// page whose copy does not come next. `span` must be no longer than a page.
    #[inline(always)]
    pub(crate) fn place_all(&mut self, source: &Allocation, span: Range<usize>) -> Option<usize> {
        let first = self.place(source, span.start);
        (first % PAGE + span.len() <= PAGE
            || self.place(source, span.end - 1) == first + span.len() - 1)
            .then_some(first)
    }

    #[inline(always)]
    pub(crate) fn copy_of(&self, page: usize) -> Option<usize> {
        (*self.table.get(page)? as usize).checked_sub(1)
    }

    pub(crate) fn usage_of(&self, page: usize) -> Option<&Usage> {
        self.usage.get(self.copy_of(page)?)
    }

    #[inline(never)]
    fn add(&mut self, source: &Allocation, page: usize) -> usize {
        if self.table.is_empty() {
            self.table = vec![0; source.bytes.len().div_ceil(PAGE)];
        }
        let span = page * PAGE..source.bytes.len().min((page + 1) * PAGE);
        self.origins.push(page as u32);
        self.table[page] = self.origins.len() as u32;
        // An unwritten allocation is all zeros. Reading it would make the system map its pages.
        if !source.is_untouched() {
            self.bytes.extend_from_slice(&source.bytes[span.clone()]);
        }
        self.bytes.resize(self.origins.len() * PAGE, 0);
        self.written.append(source.written.page(page));
        self.origins.len() - 1
    }

    /// Writes the changed bytes of a copy to `page`. The last page of an allocation may be short.
    pub(crate) fn write_back(&self, copy: usize, page: &mut [u8]) {
        let (from, changed) = (&self.bytes[copy * PAGE..][..PAGE], &self.usage[copy].changed);
        for ((to, from), &bits) in page.chunks_mut(64).zip(from.chunks_exact(64)).zip(changed) {
            match bits {
                0 => {}
                u64::MAX if to.len() == 64 => to.copy_from_slice(from),
                _ => (to.iter_mut().zip(from).enumerate())
                    .filter(|(byte, _)| bits >> byte & 1 != 0)
                    .for_each(|(_, (to, from))| *to = *from),
            }
        }
    }
}
