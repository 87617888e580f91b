//! The line that a snapshot keeps for the transfers of one source line.

use std::{fmt, io};

use crate::element::Number;
use crate::recording::{Origin, Recording};
use crate::stream::{Stream, each_number};
use crate::{Element, Tolerance};

/// What one origin's transfers hold. A byte that nothing wrote counts as zero.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    label: String,
    transfers: usize,
    amount: String,
    integers: Integers,
    /// The figures of the floats. Their count is zero if there are none.
    pub floats: Floats,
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
pub struct Floats {
    /// The number of finite floats. The range and the sums leave out infinities and NaNs.
    pub count: u64,
    not_finite: u64,
    range: [f64; 2],
    /// The sum of the weights. A float's weight depends on its position, so that the order matters.
    weights: f64,
    sum: f64,
    sum_of_sizes: f64,
    /// The smallest absolute value other than zero, or infinity if there is none.
    pub smallest: f64,
    /// Whether any of the floats is an `f32`.
    pub has_single: bool,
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
        if value != 0.0 {
            self.smallest = self.smallest.min(value.abs());
        }
    }

    /// The weighted mean of the absolute values.
    pub fn size(&self) -> f64 {
        self.sum_of_sizes / self.weights
    }
}

impl Recording {
    /// A summary for each origin that has brought back any numbers.
    pub fn summaries(&self) -> io::Result<Vec<Summary>> {
        let mut summaries = Vec::new();
        for (origin, pieces) in self.origins.iter().zip(self.by_origin()) {
            let mut integers = Integers { count: 0, range: [i128::MAX, i128::MIN], digest: 0 };
            let mut floats = Floats {
                count: 0,
                not_finite: 0,
                range: [f64::INFINITY, f64::NEG_INFINITY],
                weights: 0.0,
                sum: 0.0,
                sum_of_sizes: 0.0,
                smallest: f64::INFINITY,
                has_single: false,
            };
            let element = origin.element.as_ref().unwrap_or(&Element::BYTE);
            let (runs, size) = (element.runs(), element.size());
            floats.has_single = element.float_sizes() & 4 != 0;
            // A transfer may end in the middle of an element. The next transfer starts with a whole
            // element, so it needs a new stream.
            for stretch in pieces.split_inclusive(|piece| !piece.size.is_multiple_of(size)) {
                let mut stream = Stream::new(self, stretch, element);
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
            if integers.count + floats.count + floats.not_finite > 0 {
                let amount = origin.amount(pieces.iter().map(|piece| piece.size).sum());
                summaries.push(Summary {
                    label: origin.label.clone(),
                    transfers: pieces.len(),
                    amount,
                    integers,
                    floats,
                });
            }
        }
        Ok(summaries)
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
    /// Whether two summary lines could describe data that agrees under `tolerance`. The label
    /// before the first `;` is ignored, so an edit that moves a source line leaves the snapshot
    /// valid.
    pub fn lines_agree(expected: &str, found: &str, tolerance: Tolerance) -> bool {
        let [expected, found] =
            [expected, found].map(|line| Vec::from_iter(line.split("; ").skip(1)));
        let agree =
            |(a, b): (&&str, &&str)| a == b || floats_agree(a, b, tolerance).unwrap_or(false);
        expected.len() == found.len() && expected.iter().zip(&found).all(agree)
    }

    /// The counts in a summary line, such as `64 integers` and `4 floats`.
    pub fn counts(line: &str) -> Vec<&str> {
        line.split("; ").skip(1).filter_map(|part| part.split(" from ").next()).collect()
    }
}

fn floats_agree(expected: &str, found: &str, tolerance: Tolerance) -> Option<bool> {
    let figures = |part: &str| -> Option<[f64; 5]> {
        let words = part.contains(" floats ").then(|| part.split([' ', ',']))?;
        Vec::from_iter(words.filter_map(|word| word.parse().ok())).try_into().ok()
    };
    let (a @ [count, least, most, _, size], b) = (figures(expected)?, figures(found)?);
    // The means also carry the rounding error of their own sums, which needs a margin.
    let rounding =
        if tolerance.is_zero() { 0.0 } else { size * f64::EPSILON * (4.0 + count.sqrt()) };
    let [extremes, means] =
        [tolerance.at(least.abs().max(most.abs())), tolerance.at(size) + rounding];
    let bounds = [0.0, extremes, extremes, means, means];
    Some((0..5).all(|i| (a[i] - b[i]).abs() <= bounds[i]))
}
