//! Speeds up the loads of threads that each walk along a row of their own.
//!
//! Such rows often lie a power of two apart, so that the CPU's caches cannot hold a line of each. The next words
//! of all rows are therefore copied at once, and laid side by side.

use super::access::Access;
use super::threads::Threads;
use crate::affine::Form;
use crate::registers::{Aligned, Bank, LANES, Value};
use crate::vectors::vectorised;

/// The words of each row that are copied.
const WORDS: usize = 32;

/// A copy of a part of an allocation that the kernel does not write.
#[derive(Default)]
pub(super) struct Columns {
    /// The offset of thread (0, 0, 0) at the last load.
    last: u64,
    /// The offsets and the threads for which `words` are.
    held: Option<(Form, Threads)>,
    words: Vec<[Aligned<u32>; WORDS]>,
}

impl Columns {
    /// Carries out the load and returns true, if it is of that kind. `bytes` start at its lowest address.
    #[inline(always)]
    pub(super) fn load(&mut self, access: &mut Access<'_>, bytes: &[u8]) -> bool {
        let Access { transfer, active, pattern, origin, registers } = access;
        let (Some(form), &[row]) = (&pattern.form, &transfer.data[..]) else { return false };
        if form.slopes[0].cast_signed() < 4 * WORDS as i64
            || [row.bank, transfer.base.bank] != [Bank::Narrow, Bank::Wide]
            || transfer.size() != 4
        {
            return false;
        }
        let start = (*origin as u64).wrapping_sub(form.start.wrapping_sub(transfer.offset));
        let is_next = std::mem::replace(&mut self.last, start).wrapping_add(4) == start;
        let column = match &self.held {
            Some((own, threads))
                if start.wrapping_sub(own.start) < 4 * WORDS as u64
                    && own.is_parallel_to(form)
                    && threads.contains(active) =>
            {
                start.wrapping_sub(own.start) as usize / 4
            }
            _ if is_next && pattern.size as usize + 4 * WORDS <= bytes.len() => {
                self.words.resize(registers.len(), [Aligned([0; LANES]); WORDS]);
                for (warp, _) in active.each() {
                    transpose(&mut self.words[warp], bytes, &pattern.warps[warp].of);
                }
                self.held = Some((Form { start, ..*form }, active.clone()));
                0
            }
            _ => return false,
        };
        for (warp, mask) in active.each() {
            u32::store(&mut registers[warp], row.index, mask, self.words[warp][column].0);
        }
        true
    }
}

#[inline(never)]
fn transpose(columns: &mut [Aligned<u32>; WORDS], bytes: &[u8], offsets: &[u32; LANES]) {
    vectorised!({
        let rows: [[u32; WORDS]; LANES] = offsets
            .map(|offset| bytemuck::pod_read_unaligned(&bytes[offset as usize..][..4 * WORDS]));
        for (word, column) in columns.iter_mut().enumerate() {
            column.0 = u32::collect(|lane| rows[lane][word]);
        }
    })
}
