//! A block's shared memory.

use super::access::Access;
use super::claims::{Claims, Grain};
use super::threads::MOST_WARPS;
use super::{Doubt, Needs, ensure};
use crate::Operation;
use crate::program::Action;
use crate::registers::LANES;
use crate::run::moves;

pub(super) struct SharedArray {
    pub(super) bytes: Vec<u8>,
    /// For each line, the granules that the block has written, and the number of those that it has not.
    written: Vec<u32>,
    missing: usize,
    claims: Vec<Claims>,
    grain: Grain,
    /// Unless reads are recorded, what the kernel needs if one phase both reads and writes the array.
    unrecorded: Option<Needs>,
    /// The last phases that have read it and written it.
    last_read: u64,
    last_write: u64,
}

impl SharedArray {
    pub(super) fn new(index: usize, size: usize, needs: Needs) -> Self {
        let grain = Grain::new(needs, Needs::SHARED_BYTES);
        let lines = size.div_ceil(LANES << grain.shift);
        Self {
            bytes: vec![0; size],
            written: vec![0; lines],
            missing: 0,
            claims: vec![Claims::default(); lines],
            grain,
            unrecorded: Some(Needs::reads_of(index)).filter(|&it| !needs.has(it)),
            last_read: 0,
            last_write: 0,
        }
    }

    /// Makes all of it unwritten.
    pub(super) fn forget(&mut self) {
        self.missing = self.bytes.len().div_ceil(1 << self.grain.shift);
        if self.missing > 0 {
            self.written.fill(0);
        }
    }

    #[inline(always)]
    pub(super) fn access(&mut self, mut access: Access<'_>, phase: u64) -> Result<(), Doubt> {
        let Access { transfer, active, origin, .. } = access;
        let mut changed = [0; MOST_WARPS];
        let (operation, size, bytes) =
            (transfer.operation(), transfer.size() as usize, &mut self.bytes[origin..]);
        match &transfer.action {
            Action::Load => access.load(bytes),
            Action::Store => {
                for (warp, mask) in active.each() {
                    changed[warp] = moves::store(
                        transfer,
                        &access.registers[warp],
                        bytes,
                        access.pattern.offsets(warp, mask),
                    );
                }
            }
            Action::Atomic(atomic) => {
                ensure(atomic.update.is_none() && size == 4 && !transfer.semantics.is_used)?;
                for (warp, mask) in active.each() {
                    moves::update(
                        transfer,
                        atomic,
                        &mut access.registers[warp],
                        bytes,
                        access.pattern.offsets(warp, mask),
                        false,
                    );
                }
            }
        }
        *if operation == Operation::Read { &mut self.last_read } else { &mut self.last_write } =
            phase;
        let is_recorded = match self.unrecorded {
            Some(needs) if self.last_read == self.last_write => return Err(Doubt(needs)),
            unrecorded => unrecorded.is_none() || operation != Operation::Read,
        };
        if !is_recorded && self.missing == 0 {
            return Ok(());
        }
        let (segments, first) = access.pattern.segments(size, active, origin, self.grain)?;
        for segment in if self.missing > 0 { segments } else { &[] } {
            let written = &mut self.written[first + segment.line as usize];
            let new = segment.mask & !*written;
            ensure(new == 0 || operation == Operation::Write)?;
            *written |= new;
            self.missing -= new.count_ones() as usize;
        }
        for segment in if is_recorded { segments } else { &[] } {
            let changes = changed[segment.warp()] & segment.lanes != 0;
            self.claims[first + segment.line as usize].add(phase, segment, operation, changes)?;
        }
        Ok(())
    }
}
