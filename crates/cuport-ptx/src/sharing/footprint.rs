//! The bytes that a launch has used, for the host to hold against other work that may overlap with it.

use std::ops::Range;

use crate::Operation;
use crate::memory::Written;

const OPERATIONS: [Operation; 3] = [Operation::Read, Operation::Write, Operation::Atomic];

/// What a launch has done to global memory. Volatile accesses, and stores that changed nothing, are left out.
#[derive(Debug, Default)]
pub struct Footprint {
    /// Addresses, with what was done there.
    pub spans: Vec<(Operation, Range<u64>)>,
    /// Whether it waited for a flag, and so may have ordered itself after another kernel.
    pub polls: bool,
    /// Whether it had a fence for the host, which may then watch its progress.
    pub signals_host: bool,
}

/// The part of a footprint that lies in one allocation.
pub(crate) struct Used {
    /// For each operation, its bytes and a range around them.
    bytes: [(Written, Range<usize>); 3],
}

impl Used {
    pub(crate) fn new(size: u64) -> Self {
        Self { bytes: OPERATIONS.map(|_| (Written::nothing(size as usize), size as usize..0)) }
    }

    #[inline]
    pub(crate) fn mark(&mut self, operation: Operation, offset: u64, size: u64) {
        let ((bytes, around), range) =
            (&mut self.bytes[operation as usize], offset as usize..(offset + size) as usize);
        *around = around.start.min(range.start)..around.end.max(range.end);
        bytes.mark(range);
    }

    pub(crate) fn add(&mut self, other: &Self) {
        for (operation, span) in other.spans(0) {
            self.mark(operation, span.start, span.end - span.start);
        }
    }

    /// The stretches that have been used, in an allocation at `base`.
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
