//! Keeps track of which bytes have been written, and finds the loads that use unwritten ones.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use super::offsets::Offsets;
use crate::memory::Written;
use crate::program::{Transfer, Use};
use crate::registers::{Mask, Row, lanes};

/// A quick test of whether the access may read an unwritten byte; `first_use` then decides whether
/// that is a fault. An instruction that has already been reported for such a read gives false.
#[inline(always)]
pub(super) fn meets_gap(transfer: &Transfer, written: &Written, offsets: &Offsets) -> bool {
    !(transfer.uses.is_empty() || transfer.warned.load(Ordering::Relaxed))
        && has_gap(transfer, written, offsets)
}

/// Whether any byte of the access is unwritten.
#[inline(always)]
pub(super) fn has_gap(transfer: &Transfer, written: &Written, offsets: &Offsets) -> bool {
    let size = transfer.size() as usize;
    !(written.is_complete()
        || match offsets.stretch(size) {
            Some(stretch) => written.count(stretch.clone()) == stretch.len(),
            None => written.has_all(offsets.origin, &offsets.of, size),
        })
}

/// The first lane that uses an unwritten element, and that element's offset. An element does not
/// count if it is never used, or if it is only copied and may be a struct's padding.
#[inline(never)]
pub(super) fn first_use(
    transfer: &Transfer,
    written: &Written,
    offsets: &Offsets,
    is_global: bool,
) -> Option<(usize, u64)> {
    let element = transfer.ty.bytes() as usize;
    // Libraries such as CUB load whole tiles, and then ignore the items past the end. So their
    // loads count only if they read a global allocation of which nothing at all has been written.
    if transfer.semantics.in_library && !(is_global && written.is_untouched()) {
        return None;
    }
    let is_unwritten = |start: usize, usage: Use| {
        usage != Use::Never
            && written.count(start..start + element) == 0
            && (usage == Use::Computed || !written.may_be_padding(start))
    };
    lanes(offsets.mask).find_map(|lane| {
        let mut elements = (offsets.at(lane)..).step_by(element).zip(&transfer.uses);
        let (start, _) = elements.find(|&(start, &usage)| is_unwritten(start, usage))?;
        Some((lane, start as u64))
    })
}

/// Marks the bytes of a store as written, and returns the lanes that wrote a byte for the first
/// time.
#[inline(always)]
pub(super) fn mark(transfer: &Transfer, written: &mut Written, offsets: &Offsets) -> Mask {
    let size = transfer.size() as usize;
    if written.is_complete() {
        return 0;
    }
    match offsets.stretch(size).map(|stretch| (written.count(stretch.clone()), stretch)) {
        Some((count, stretch)) if count == stretch.len() => 0,
        Some((0, stretch)) => {
            written.mark(stretch);
            offsets.mask
        }
        _ => lanes(offsets.mask).fold(0, |fresh, lane| {
            fresh | Mask::from(written.mark(offsets.at(lane)..offsets.at(lane) + size)) << lane
        }),
    }
}

/// A warp's registers that hold unwritten shared memory on its way to another place there, each with its frame and
/// its lanes. Such a copy is no use of that memory, and leaves its destination unwritten.
#[derive(Default)]
pub(super) struct Forwarded(HashMap<(usize, Row), Mask>);

impl Forwarded {
    pub(super) fn load(
        &mut self,
        frame: usize,
        transfer: &Transfer,
        written: &Written,
        offsets: &Offsets,
    ) {
        let is_gap = |&lane: &usize| {
            written.count(offsets.at(lane)..offsets.at(lane) + transfer.size() as usize) == 0
        };
        let gaps = match has_gap(transfer, written, offsets) {
            true => lanes(offsets.mask).filter(is_gap).fold(0, |mask, lane| mask | 1 << lane),
            false if self.0.is_empty() => return,
            false => 0,
        };
        let own = self.0.entry((frame, transfer.data[0])).or_default();
        *own = *own & !offsets.mask | gaps;
    }

    /// As `mark`, for a store to shared memory.
    #[inline(always)]
    pub(super) fn store(
        &self,
        frame: usize,
        transfer: &Transfer,
        written: &mut Written,
        offsets: &Offsets,
    ) -> Mask {
        let fresh = mark(transfer, written, offsets);
        if self.0.is_empty() {
            return fresh;
        }
        let gaps = self.0.get(&(frame, transfer.data[0])).map_or(0, |mask| mask & offsets.mask);
        lanes(gaps).for_each(|lane| {
            written.unmark(offsets.at(lane)..offsets.at(lane) + transfer.size() as usize)
        });
        fresh & !gaps
    }
}
