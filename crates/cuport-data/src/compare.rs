//! Compares two stretches of data, number by number.

use std::io;

use crate::element::{Number, Run};
use crate::recording::{Piece, Recording};
use crate::stream::{Stream, each_number};
use crate::{Element, Tolerance};

/// The most patches along a strip, and along each side of an array that has rows.
const STRIP: u64 = 256;
const SIDE: u64 = 64;

/// Legacy data that the port does not have.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Difference {
    /// Which transfer it is, and how much of it differs.
    pub headline: String,
    /// The first and the worst element, and what they were held against.
    pub notes: Vec<String>,
    /// Where the differences lie.
    pub picture: Option<Picture>,
}

/// An array, cut into patches.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Picture {
    /// The array's columns and rows. A plain array has one row.
    pub shape: [u64; 2],
    /// A digit for each patch: 0 if all of it agrees, and up to 9 for the share that does not.
    pub rows: Vec<String>,
}

/// Some pieces of a recording, one after another.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a>(pub(crate) &'a Recording, pub(crate) &'a [Piece]);

/// What the numbers are compared as.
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

/// All that differs between two sides.
pub(crate) struct Tally {
    /// In elements.
    pub(crate) differing: u64,
    total: u64,
    first: Spot,
    worst: Spot,
    shape: [u64; 2],
    /// The elements along each side of a patch.
    patch: [u64; 2],
    patches: Vec<u64>,
}

impl Measure {
    pub(crate) fn new(element: Element, tolerance: Tolerance) -> Self {
        Self { runs: element.runs(), element, tolerance }
    }

    /// Calls `visit` for each number that differs, until a chunk in which it has returned false.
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
                        // A NaN counts as the farthest.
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

    /// The two sides have as many bytes.
    pub(crate) fn agree(&self, expected: Side<'_>, found: Side<'_>) -> io::Result<bool> {
        let mut agree = true;
        self.scan(expected, found, |_| {
            agree = false;
            false
        })?;
        Ok(agree)
    }

    /// None if they agree.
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
    /// `what` names the legacy side, and `against` the port's.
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
