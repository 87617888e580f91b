//! Compares two stretches of data, number by number.

use std::io;

use crate::element::{Number, Run};
use crate::recording::{Piece, Recording};
use crate::stream::{Stream, each_number};
use crate::{Element, Tolerance};

/// The most patches in the picture of an array that has one row.
const STRIP: u64 = 256;
/// The most patches along each side of the picture of an array that has several rows.
const SIDE: u64 = 64;

/// A report of data from the legacy program that the port lacks, or has with other values.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Difference {
    /// Which transfer it is, and how much of it differs.
    pub headline: String,
    /// Further lines, such as the first and the worst element, and the port's data that was
    /// compared.
    pub notes: Vec<String>,
    /// Where the differences lie.
    pub picture: Option<Picture>,
}

/// A coarse map of where an array differs. The array is cut into patches of neighbouring elements.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Picture {
    /// The array's columns and rows. A plain array has one row.
    pub shape: [u64; 2],
    /// A string for each row of patches, with a digit for each patch. The digit is 0 if the whole
    /// patch agrees, and otherwise 1 to 9, by the share of its elements that differ.
    pub rows: Vec<String>,
}

/// One side of a comparison: some pieces of a recording, which are read as one array.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a>(pub(crate) &'a Recording, pub(crate) &'a [Piece]);

/// The element type and the tolerance with which two sides are compared.
pub(crate) struct Measure {
    pub(crate) element: Element,
    runs: Vec<Run>,
    tolerance: Tolerance,
}

/// A number that differs.
#[derive(Clone, Copy)]
struct Spot {
    offset: u64,
    number: Number,
    bits: [u64; 2],
    distance: f64,
}

/// The count and the places of the elements that differ between two sides.
pub(crate) struct Tally {
    /// The number of elements that differ.
    pub(crate) differing: u64,
    total: u64,
    first: Spot,
    worst: Spot,
    shape: [u64; 2],
    /// The width and the height of a patch, in elements.
    patch: [u64; 2],
    patches: Vec<u64>,
}

impl Measure {
    pub(crate) fn new(element: Element, tolerance: Tolerance) -> Self {
        Self { runs: element.runs(), element, tolerance }
    }

    /// Calls `visit` for each number that differs. Once `visit` has returned false, the scan stops
    /// at the end of the current chunk.
    fn scan(
        &self,
        expected: Side<'_>,
        found: Side<'_>,
        mut visit: impl FnMut(Spot) -> bool,
    ) -> io::Result<()> {
        let [mut legacy, mut port] =
            [expected, found].map(|side| Stream::new(side.0, side.1, &self.element));
        let (mut start, mut goes_on) = (0, true);
        while goes_on && legacy.advance()? && port.advance()? {
            legacy.fill_gaps(Some(&port.bytes));
            let (a, b) = (&legacy.bytes, &port.bytes);
            if a != b {
                each_number(&self.runs, self.element.size() as usize, a.len(), |place, number| {
                    let bits = [number.bits(&a[place..]), number.bits(&b[place..])];
                    let distance = match bits.map(|bits| number.float(bits)) {
                        _ if bits[0] == bits[1] => return,
                        [Some(x), Some(y)] if self.tolerance.allows(x, y) => return,
                        // `min` turns a NaN into infinity, so that a NaN counts as the worst
                        // difference.
                        [Some(x), Some(y)] => (x - y).abs().min(f64::INFINITY),
                        _ => number.integer(bits[0]).abs_diff(number.integer(bits[1])) as f64,
                    };
                    goes_on &= visit(Spot { offset: start + place as u64, number, bits, distance });
                });
            }
            start += a.len() as u64;
        }
        Ok(())
    }

    /// Whether all numbers of the two sides agree. The sides must have the same size in bytes.
    pub(crate) fn agree(&self, expected: Side<'_>, found: Side<'_>) -> io::Result<bool> {
        let mut agree = true;
        self.scan(expected, found, |_| {
            agree = false;
            false
        })?;
        Ok(agree)
    }

    /// Counts and locates the elements that differ. Returns `None` if the two sides agree.
    pub(crate) fn tally(&self, expected: Side<'_>, found: Side<'_>) -> io::Result<Option<Tally>> {
        let size = self.element.size();
        let total = expected.1.iter().map(|piece| piece.size).sum::<u64>().div_ceil(size);
        let shape = match expected.1[0].row {
            row if row > 0 && row.is_multiple_of(size) && row / size < total => {
                [row / size, total.div_ceil(row / size)]
            }
            _ => [total, 1],
        };
        let patch = shape.map(|side| side.div_ceil(if shape[1] == 1 { STRIP } else { SIDE }));
        let [across, down] = [0, 1].map(|axis| shape[axis].div_ceil(patch[axis]));
        let (mut tally, mut last) = (None::<Tally>, u64::MAX);
        self.scan(expected, found, |spot| {
            let tally = tally.get_or_insert_with(|| {
                let patches = vec![0; (across * down) as usize];
                Tally { differing: 0, total, first: spot, worst: spot, shape, patch, patches }
            });
            if spot.distance > tally.worst.distance {
                tally.worst = spot;
            }
            let index = spot.offset / size;
            if std::mem::replace(&mut last, index) != index {
                tally.differing += 1;
                tally.patches[(index / shape[0] / patch[1] * across + index % shape[0] / patch[0])
                    as usize] += 1;
            }
            true
        })?;
        Ok(tally)
    }
}

impl Tally {
    /// Words the tally for a report. `what` names the legacy program's data, and `against` the
    /// port's.
    pub(crate) fn described(&self, element: &Element, what: &str, against: &str) -> Difference {
        let Self { differing, total, shape, patch, .. } = *self;
        let spot = |title: &str, Spot { offset, number, bits, .. }: Spot| {
            let (index, field) =
                (offset / element.size(), element.path(offset % element.size(), number));
            let place = match shape[1] {
                1 => String::new(),
                _ => format!(" (row {}, column {})", index / shape[0], index % shape[0]),
            };
            let [legacy, port] = bits.map(|bits| number.shown(bits));
            format!(
                "{title}: [{index}]{}{place} is {legacy} in the legacy program and {port} in the port",
                field.unwrap_or_default()
            )
        };
        let digit =
            |&count: &u64| char::from(b'0' + (9 * count).div_ceil(patch[0] * patch[1]) as u8);
        let rows = self.patches.chunks(shape[0].div_ceil(patch[0]) as usize);
        Difference {
            headline: format!("{what}: {differing} of {total} elements differ"),
            notes: vec![
                spot("first", self.first),
                spot("worst", self.worst),
                format!("compared as {element} with {against}"),
            ],
            picture: Some(Picture {
                shape,
                rows: rows.map(|row| row.iter().map(digit).collect()).collect(),
            }),
        }
    }
}
