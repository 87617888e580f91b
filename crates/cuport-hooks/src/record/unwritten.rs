//! Which bytes of a transfer nothing has written.
//!
//! The emulator tracks this itself. On a GPU, new memory is filled with a mark, and bytes that still
//! hold the mark are taken for unwritten.

use super::SETTINGS;
use super::process::{self, IS_EMULATED};
use super::rows::Rows;

/// A word that real results are unlikely to hold: a NaN as an `f32`, and a huge number as the upper
/// half of an `f64`.
const MARK: u32 = 0x7fa5_c3e1;

pub(crate) fn prepare(address: u64, size: u64) {
    if !*IS_EMULATED {
        process::fill(address, size, if SETTINGS.needs_zeros { 0 } else { MARK });
    }
}

/// A bitmap with one bit for each byte of a copy, set if nothing had written that byte on the device.
/// Returns `None` if all were written.
pub(crate) fn gaps(to: Rows, from: Rows) -> Option<Vec<u8>> {
    let (width, mut has_gaps) = (to.shape[0], false);
    // A zeroed vector's pages take no memory until a bit is set.
    let mut bits = vec![0; to.size().div_ceil(8) as usize];
    for (row, (bytes, address)) in (0..).zip(to.bytes().zip(from.starts())) {
        if *IS_EMULATED {
            has_gaps |= process::ask_unwritten(address, width, &mut bits, row * width);
            continue;
        }
        // Fewer than four consecutive bytes of the mark could well be real data. So the fourth sets the
        // bits of all four, and each later one sets its own.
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
