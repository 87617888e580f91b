//! Records which bytes of global memory a launch has used. The host compares them with other work
//! that may run at the same time, to find missing waits.

use std::ops::Range;

use crate::Operation;
use crate::memory::Written;

const OPERATIONS: [Operation; 3] = [Operation::Read, Operation::Write, Operation::Atomic];

/// What a launch has done to global memory. Volatile accesses, and stores that changed nothing, are
/// left out.
#[derive(Debug, Default)]
pub struct Footprint {
    /// Ranges of addresses, each with the operation that was done on it.
    pub spans: Vec<(Operation, Range<u64>)>,
    /// Whether the kernel polled a flag, and so may have waited for another kernel by itself.
    pub polls: bool,
    /// Whether the kernel ran a fence of system scope, after which the host may validly read its
    /// results while it still runs.
    pub signals_host: bool,
}

/// The part of a footprint that lies in one allocation.
pub(crate) struct UsedBytes {
    /// For each operation, the set of bytes that it touched, and a range that encloses them all so
    /// that `spans` need not search the whole allocation.
    bytes: [(Written, Range<usize>); 3],
}

impl UsedBytes {
    pub(crate) fn new(size: u64) -> Self {
        Self { bytes: OPERATIONS.map(|_| (Written::nothing(size as usize), size as usize..0)) }
    }

    #[inline]
    pub(crate) fn mark(&mut self, operation: Operation, offset: u64, size: u64) {
        let (bytes, around) = &mut self.bytes[operation as usize];
        let range = offset as usize..(offset + size) as usize;
        *around = around.start.min(range.start)..around.end.max(range.end);
        bytes.mark(range);
    }

    /// Marks `size` bytes at each of `offsets`. Neighbours that repeat or continue each other are
    /// marked together.
    #[inline(always)]
    pub(crate) fn mark_each(
        &mut self,
        operation: Operation,
        mut offsets: impl Iterator<Item = u64>,
        size: u64,
    ) {
        let Some(mut start) = offsets.next() else { return };
        let mut end = start + size;
        for offset in offsets {
            if offset < start || offset > end {
                self.mark(operation, start, end - start);
                (start, end) = (offset, offset);
            }
            end = end.max(offset + size);
        }
        self.mark(operation, start, end - start);
    }

    pub(crate) fn add(&mut self, other: &Self) {
        for (operation, span) in other.spans(0) {
            self.mark(operation, span.start, span.end - span.start);
        }
    }

    /// The ranges of addresses that each operation has used, given that the allocation is at
    /// `base`.
    pub(crate) fn spans(&self, base: u64) -> Vec<(Operation, Range<u64>)> {
        let mut all = Vec::new();
        for (operation, (bytes, around)) in OPERATIONS.into_iter().zip(&self.bytes) {
            let mut stretches = Vec::new();
            bytes.stretches(around.start..around.end.max(around.start), &mut stretches);
            let spans = stretches
                .into_iter()
                .map(|found| base + found.start as u64..base + found.end as u64);
            all.extend(spans.map(|span| (operation, span)));
        }
        all
    }
}
