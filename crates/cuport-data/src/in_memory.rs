//! Compares two arrays that are in memory.

use crate::stream::each_number;
use crate::{Element, Tolerance};

/// How two arrays differ.
#[derive(Debug, Clone, PartialEq)]
pub struct Mismatch {
    /// The number of elements that differ.
    pub count: u64,
    /// Where the first number that differs starts, in bytes.
    pub offset: u64,
    /// The path to that number within its element, such as `.x`.
    pub field: String,
    /// The expected value of that number, and the value that was found.
    pub values: [String; 2],
}

impl Mismatch {
    /// Compares two equally long arrays of `element`. Returns `None` if they agree.
    pub fn between(
        expected: &[u8],
        found: &[u8],
        element: &Element,
        tolerance: Tolerance,
    ) -> Option<Self> {
        (expected != found).then_some(())?;
        let (size, mut mismatch, mut last) = (element.size(), None::<Self>, u64::MAX);
        each_number(&element.runs(), size as usize, expected.len(), |place, number| {
            let bits = [expected, found].map(|bytes| number.bits(&bytes[place..]));
            let floats = number.float(bits[0]).zip(number.float(bits[1]));
            if bits[0] == bits[1] || floats.is_some_and(|(x, y)| tolerance.allows(x, y)) {
                return;
            }
            let offset = place as u64;
            let mismatch = mismatch.get_or_insert_with(|| Self {
                count: 0,
                offset,
                field: element.path(offset % size, number).unwrap_or_default(),
                values: bits.map(|bits| number.shown(bits)),
            });
            mismatch.count +=
                u64::from(std::mem::replace(&mut last, offset / size) != offset / size);
        });
        mismatch
    }
}
