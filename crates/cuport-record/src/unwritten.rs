//! Which bytes of a transfer nothing has written.
//!
//! The emulator knows. On a GPU, new memory is filled with a mark, and bytes that still hold it are
//! taken for unwritten.

use crate::SETTINGS;
use crate::process::{self, IS_EMULATED};
use crate::recorder::Rows;

/// It is a NaN as an `f32`, and nearly infinite as half of an `f64`.
const MARK: u32 = 0x7fa5_c3e1;

pub(crate) fn prepare(address: u64, size: u64) {
    if !*IS_EMULATED {
        process::fill(address, size, if SETTINGS.needs_zeros { 0 } else { MARK });
    }
}

/// A bit for each byte that was copied `from` the device `to` the host, unless all were written.
pub(crate) fn gaps(to: Rows, from: Rows) -> Option<Vec<u8>> {
    let (width, mut has_gaps) = (to.shape[0], false);
    // Its pages take no memory until a bit is set.
    let mut bits = vec![0; to.size().div_ceil(8) as usize];
    for (row, (bytes, address)) in (0..).zip(to.bytes().zip(from.starts())) {
        if *IS_EMULATED {
            has_gaps |= process::ask_unwritten(address, width, &mut bits, row * width);
            continue;
        }
        // Fewer than four bytes in a row could well be a result.
        let mut marked = 0;
        for (place, &byte) in (0..).zip(bytes) {
            let is_marked = byte == (MARK >> (8 * ((address + place) % 4))) as u8;
            marked = if is_marked { marked + 1 } else { 0 };
            for back in 0..[0, 4, 1][usize::from(marked >= 4) + usize::from(marked > 4)] {
                let bit = row * width + place - back;
                bits[(bit / 8) as usize] |= 1 << (bit % 8);
                has_gaps = true;
            }
        }
    }
    has_gaps.then_some(bits)
}
