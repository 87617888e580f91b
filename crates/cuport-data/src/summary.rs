//! The line that a snapshot keeps for the transfers of one source line.

use std::{fmt, io};

use crate::element::Number;
use crate::recording::{Origin, Recording};
use crate::stream::{Side, Stream, each_number};
use crate::{Criteria, Element, Tolerance};

/// What one origin's transfers hold. A byte that nothing wrote counts as zero.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    label: String,
    transfers: usize,
    amount: String,
    integers: Integers,
    /// The figures of the floats. Their count is zero if there are none.
    floats: Floats,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Integers {
    count: u64,
    range: [i128; 2],
    digest: u64,
}

/// Statistics of some floats. The range and the means change by no more than the floats themselves
/// do, so they can be compared under the same tolerance.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Floats {
    /// The number of finite floats. The range and the sums leave out infinities and NaNs.
    count: u64,
    not_finite: u64,
    range: [f64; 2],
    /// The sum of the weights. A float's weight depends on its position, so that the order matters.
    weights: f64,
    sum: f64,
    sum_of_sizes: f64,
}

impl Origin {
    /// Words a size in `bytes` as a count of this origin's elements, such as `64 x i32`.
    pub(crate) fn amount(&self, bytes: u64) -> String {
        match &self.element {
            Some(element) => format!("{} x {element}", bytes.div_ceil(element.size())),
            None => format!("{bytes} bytes"),
        }
    }
}

impl Integers {
    #[inline]
    fn add(&mut self, number: Number, bits: u64) {
        let value = number.integer(bits);
        self.count += 1;
        self.range = [self.range[0].min(value), self.range[1].max(value)];
        // Each step is invertible, so a change to a single number always changes the digest.
        let product = (self.digest ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.digest = (product ^ product >> 32).wrapping_add(1);
    }
}

impl Floats {
    #[inline]
    fn add(&mut self, value: f64) {
        let place = self.count + self.not_finite;
        if !value.is_finite() {
            self.not_finite += 1;
            return;
        }
        // The weights are scaled by 2^-48 so that the sums cannot overflow.
        let weight =
            f64::from(256 + ((place as u32).wrapping_mul(0x9e37_79b9) >> 22)) * 2.0_f64.powi(-48);
        self.count += 1;
        self.range = [self.range[0].min(value), self.range[1].max(value)];
        self.weights += weight;
        self.sum += weight * value;
        self.sum_of_sizes += weight * value.abs();
    }

    /// The weighted mean of the absolute values.
    fn size(&self) -> f64 {
        self.sum_of_sizes / self.weights
    }
}

impl Recording {
    /// A summary for each result.
    pub fn summaries(&self) -> io::Result<Vec<Summary>> {
        self.results().map(|(_, origin)| self.summary(origin)).collect()
    }

    pub(crate) fn summary(&self, origin: &Origin) -> io::Result<Summary> {
        let mut integers = Integers { count: 0, range: [i128::MAX, i128::MIN], digest: 0 };
        let range = [f64::INFINITY, f64::NEG_INFINITY];
        let mut floats =
            Floats { count: 0, not_finite: 0, range, weights: 0.0, sum: 0.0, sum_of_sizes: 0.0 };
        let (element, pieces): (&Element, _) = (origin.typed(), &origin.pieces);
        let (runs, size) = (element.runs(), element.size());
        // A transfer may end in the middle of an element. The next transfer starts with a whole
        // element, so it needs a new stream.
        for stretch in pieces.split_inclusive(|piece| !piece.size.is_multiple_of(size)) {
            let mut stream = Stream::of(Side::of(self, stretch), element);
            while stream.advance()? {
                stream.fill_gaps(None);
                each_number(&runs, size as usize, stream.bytes.len(), |place, number| {
                    let bits = number.bits(&stream.bytes[place..]);
                    match number.float(bits) {
                        Some(value) => floats.add(value),
                        None => integers.add(number, bits),
                    }
                });
            }
        }
        let (label, amount) = (origin.label.clone(), origin.amount(Side::of(self, pieces).size()));
        Ok(Summary { label, transfers: pieces.len(), amount, integers, floats })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { label, transfers, amount, integers, floats } = self;
        write!(f, "{}: {amount}", label.replace(';', ","))?;
        if *transfers > 1 {
            write!(f, " in {transfers} transfers")?;
        }
        if let Integers { count: count @ 1.., range: [least, most], digest } = integers {
            write!(f, "; {count} integers from {least} to {most}, digest {digest:016x}")?;
        }
        if let Floats { count: count @ 1.., range: [least, most], sum, weights, .. } = floats {
            let (mean, size) = (sum / weights, floats.size());
            write!(f, "; {count} floats from {least:?} to {most:?}, mean {mean:?}, size {size:?}")?;
        }
        match floats.not_finite {
            0 => Ok(()),
            count => write!(f, "; {count} not finite"),
        }
    }
}

impl Summary {
    /// The place in the program that the data comes from.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Whether the data has floats that are NaN or infinite, and nothing else but zeros.
    pub(crate) fn has_no_finite_value(&self) -> bool {
        let Self { integers, floats, .. } = self;
        floats.not_finite > 0 && floats.sum_of_sizes == 0.0 && integers.count == 0
    }

    /// The mean size of its floats, if it has any.
    pub(crate) fn float_size(&self) -> Option<f64> {
        (self.floats.count > 0).then(|| self.floats.size())
    }

    /// Whether two summary lines could describe data that agrees by `standard`. The label before
    /// the first `;` is ignored, so an edit that moves a source line leaves the snapshot valid.
    pub fn lines_agree(expected: &str, found: &str, standard: Criteria<'_>) -> bool {
        let noise = standard.noise.unwrap_or(crate::Noise::NONE);
        let [expected, found] =
            [expected, found].map(|line| Vec::from_iter(line.split("; ").skip(1)));
        // Only a limit on integers is a whole number with no relative part.
        let integers_vary = noise
            .parts
            .values()
            .any(|spread| matches!(spread.all.parts(), [absolute, 0.0] if absolute.fract() == 0.0));
        let agree = |(a, b): (&&str, &&str)| {
            let agree_before = |word: &str| a.split(word).next() == b.split(word).next();
            match a.contains(" integers ") {
                _ if a == b => true,
                true if integers_vary => agree_before(" from "),
                true => !noise.unordered.is_empty() && agree_before(", digest"),
                false => floats_agree(a, b, standard).unwrap_or(false),
            }
        };
        noise.is_all_noise
            || noise.is_only_last
            || noise.size_slack > 0
            || (expected.len() == found.len() && expected.iter().zip(&found).all(agree))
    }

    /// The counts in a summary line, such as `64 integers` and `4 floats`.
    pub fn counts(line: &str) -> Vec<&str> {
        line.split("; ").skip(1).filter_map(|part| part.split(" from ").next()).collect()
    }
}

fn floats_agree(expected: &str, found: &str, standard: Criteria<'_>) -> Option<bool> {
    let figures = |part: &str| -> Option<[f64; 5]> {
        let words = part.contains(" floats ").then(|| part.split([' ', ',']))?;
        Vec::from_iter(words.filter_map(|word| word.parse().ok())).try_into().ok()
    };
    let (a @ [count, least, most, _, size], b) = (figures(expected)?, figures(found)?);
    let is_single = [least, most].iter().all(|&end| f64::from(end as f32) == end);
    let number = Number::Float(if is_single { 4 } else { 8 });
    let measured = standard.noise.map(|noise| {
        let least =
            if noise.has_default { number.default_tolerance([size]) } else { number.floor() };
        noise.parts.values().fold(least, |sum: Tolerance, spread| sum.plus(spread.all))
    });
    let tolerance = standard.tolerance.or(measured).unwrap_or_default();
    // The means also carry the rounding error of their own sums, which needs a margin.
    let rounding =
        if tolerance.is_zero() { 0.0 } else { size * f64::EPSILON * (4.0 + count.sqrt()) };
    let [extremes, means] =
        [tolerance.at(least.abs().max(most.abs())), tolerance.at(size) + rounding];
    let bounds = [0.0, extremes, extremes, means, means];
    // The means are weighted by position, so they say nothing if the order varies.
    let is_ordered = standard.noise.is_none_or(|noise| noise.unordered.is_empty());
    Some((0..if is_ordered { 5 } else { 3 }).all(|i| (a[i] - b[i]).abs() <= bounds[i]))
}
