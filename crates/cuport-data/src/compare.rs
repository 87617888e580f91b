//! Compares two stretches of data, number by number.

use std::io;

use crate::noise::{Budget, Parts};
use crate::stream::{Discrepancy, Side, each_difference};
use crate::{Element, Noise, Number, Tolerance};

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

/// How closely one result is compared. The default compares it exactly.
#[derive(Debug, Clone, Copy, Default)]
pub struct Criteria<'a> {
    /// The case's own tolerance, which takes the place of the noise of floats.
    pub tolerance: Option<Tolerance>,
    /// The result's noise, if that is known or assumed.
    pub noise: Option<&'a Noise>,
}

/// How near the data was that has agreed so far.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Nearness {
    /// The largest error of a float, as a share of its size.
    pub(crate) error: f64,
    /// How many integers differ.
    pub(crate) integers: u64,
}

/// A [`Criteria`] in use for the transfers of one result.
#[derive(Clone)]
pub(crate) struct Measure<'a> {
    pub(crate) element: Element,
    pub(crate) standard: Criteria<'a>,
    parts: std::rc::Rc<Parts>,
    /// One for each part.
    budgets: Vec<Budget>,
    pub(crate) nearness: Nearness,
}

/// The count and the places of the elements that differ between two sides.
pub(crate) struct DifferenceCount {
    /// The number of elements that differ.
    pub(crate) differing: u64,
    total: u64,
    first: Discrepancy,
    worst: Discrepancy,
    shape: [u64; 2],
    /// The width and the height of a patch, in elements.
    patch: [u64; 2],
    patches: Vec<u64>,
}

impl<'a> Measure<'a> {
    /// `size` is that of each of the result's transfers, if they all have the same.
    pub(crate) fn new(element: Element, size: Option<u64>, standard: Criteria<'a>) -> Self {
        let parts = Parts::new(&element, size);
        let budget = |(name, number): &(String, Number)| match standard.noise {
            Some(noise) => Budget::new(noise.parts.get(name), number.floor()),
            None => Budget::new(None, Tolerance::default()),
        };
        let budgets = parts.all.iter().map(budget).collect();
        Self { element, standard, parts: parts.into(), budgets, nearness: Nearness::default() }
    }

    fn admits(&mut self, spot: Discrepancy) -> bool {
        let Discrepancy { offset, number, bits, expected, distance, scale } = spot;
        self.nearness.error = self.nearness.error.max(spot.error());
        self.nearness.integers += u64::from(!matches!(number, Number::Float(_)));
        if let Some((tolerance, found)) = self.standard.tolerance.zip(number.float(bits[1])) {
            return tolerance.allows(expected, found);
        }
        let has_default = self.standard.noise.is_some_and(|noise| noise.has_default);
        let default = number.default_tolerance([scale]);
        let excused = if has_default && expected.is_finite() { default.at(expected) } else { 0.0 };
        self.budgets[self.parts.of(offset, number)].admits(expected, distance - excused)
    }

    /// Calls `visit` for each number that differs by more than it may, until that returns false.
    fn scan(
        &mut self,
        sides: [Side<'_>; 2],
        mut visit: impl FnMut(Discrepancy) -> bool,
    ) -> io::Result<bool> {
        let unordered = self.standard.noise.map_or(&[][..], |noise| &noise.unordered);
        each_difference(sides, &self.element.clone(), unordered, |spot| {
            self.admits(spot) || visit(spot)
        })
    }

    /// Whether all numbers of the expected and the found side agree. The sides must have the same
    /// size in bytes. Only data that agrees uses up any of the budgets.
    pub(crate) fn agree(&mut self, sides: [Side<'_>; 2]) -> io::Result<bool> {
        let before = (self.budgets.clone(), self.nearness);
        let agree = self.scan(sides, |_| false)?;
        if !agree {
            (self.budgets, self.nearness) = before;
        }
        Ok(agree)
    }

    /// Counts and locates the elements that differ. Returns `None` if the two sides agree.
    pub(crate) fn tally(&self, sides: [Side<'_>; 2]) -> io::Result<Option<DifferenceCount>> {
        let size = self.element.size();
        let total = sides[0].size().div_ceil(size);
        let shape = match sides[0].row() {
            row if row > 0 && row.is_multiple_of(size) && row / size < total => {
                [row / size, total.div_ceil(row / size)]
            }
            _ => [total, 1],
        };
        let patch = shape.map(|side| side.div_ceil(if shape[1] == 1 { STRIP } else { SIDE }));
        let [across, down] = [0, 1].map(|axis| shape[axis].div_ceil(patch[axis]));
        let (mut tally, mut last) = (None::<DifferenceCount>, u64::MAX);
        self.clone().scan(sides, |spot| {
            let tally = tally.get_or_insert_with(|| {
                let patches = vec![0; (across * down) as usize];
                DifferenceCount {
                    differing: 0,
                    total,
                    first: spot,
                    worst: spot,
                    shape,
                    patch,
                    patches,
                }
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

impl DifferenceCount {
    /// Words the tally for a report. `what` names the legacy program's data, and `against` the
    /// port's.
    pub(crate) fn described(&self, measure: &Measure<'_>, what: &str, against: &str) -> Difference {
        let (element, Criteria { tolerance, noise }) = (&measure.element, measure.standard);
        let is_sorted = noise.is_some_and(|noise| !noise.unordered.is_empty());
        let sorted = if is_sorted { ", after sorting both where the order varies" } else { "" };
        let Discrepancy { offset, number, expected, distance, .. } = self.worst;
        let is_within_noise = matches!(number, Number::Float(_))
            && distance <= measure.budgets[measure.parts.of(offset, number)].widest(expected);
        let too_tight = "the original itself varies by as much; without its `tolerance`, the case allows for that";
        let Self { differing, total, shape, patch, .. } = *self;
        let spot = |title: &str, Discrepancy { offset, number, bits, .. }: Discrepancy| {
            let index = offset / element.size();
            let field = element.path(offset % element.size(), number);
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
            notes: [
                spot("first", self.first),
                spot("worst", self.worst),
                format!("compared as {element} with {against}{sorted}"),
            ]
            .into_iter()
            .chain((tolerance.is_some() && is_within_noise).then(|| too_tight.into()))
            .collect(),
            picture: Some(Picture {
                shape,
                rows: rows.map(|row| row.iter().map(digit).collect()).collect(),
            }),
        }
    }
}

/// How two arrays in memory differ.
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
    pub fn between(arrays: [&[u8]; 2], element: &Element, standard: Criteria<'_>) -> Option<Self> {
        (arrays[0] != arrays[1]).then_some(())?;
        let measure = Measure::new(element.clone(), Some(arrays[0].len() as u64), standard);
        // Reading memory cannot fail.
        let DifferenceCount { differing, first, .. } =
            measure.tally(arrays.map(Side::from)).ok()??;
        Some(Self {
            count: differing,
            offset: first.offset,
            field: element.path(first.offset % element.size(), first.number).unwrap_or_default(),
            values: first.bits.map(|bits| first.number.shown(bits)),
        })
    }
}
