//! Fits a `NoiseLimits` to the deviations that a few runs have shown.

use std::collections::{BTreeMap, HashMap};

use super::spread::NoiseLimits;
use crate::distance::WILD;
use crate::{Number, Tolerance};

/// Each further limit of a spread is this many times tighter than the one before.
const STEP: f64 = 32.0;
/// The margin on a limit that very many deviations have come near to.
const LEAST_MARGIN: f64 = 4.0;

/// A quarter of a power of two: the upper bits of a float that is not negative.
type Bin = u16;

fn bin(size: f64) -> Bin {
    if size.is_finite() { (size.abs().to_bits() >> 50) as Bin } else { 0 }
}

/// The least size in a bin.
fn start(bin: Bin) -> f64 {
    f64::from_bits(u64::from(bin) << 50)
}

/// Rounds up to two digits, which is all that a snapshot needs.
fn short(value: f64) -> f64 {
    format!("{:.1e}", value * 1.05).parse().map_or(WILD, |value: f64| value.min(WILD))
}

struct Run {
    gain: f64,
    /// How many numbers deviated, by the bins of their size and of their deviation.
    counts: HashMap<[Bin; 2], u64>,
}

/// The deviations of some numbers of one type, in a histogram for each run.
pub struct Deviations {
    number: Number,
    /// How many of the plain run's numbers have each size.
    sizes: HashMap<Bin, u64>,
    runs: Vec<Run>,
}

impl Run {
    /// Each size, its deviation as real rounding would have made it, and their count.
    fn cells(&self) -> impl Iterator<Item = (f64, f64, u64)> {
        self.counts.iter().map(|(&[size, off], &count)| {
            let gain = if off == bin(WILD) { 1.0 } else { self.gain };
            (start(size), start(off + 1).min(WILD) / gain, count)
        })
    }
}

impl Deviations {
    /// Starts with no numbers.
    pub fn new(number: Number) -> Self {
        Self { number, sizes: HashMap::new(), runs: Vec::new() }
    }

    /// Notes a number of the plain run.
    pub fn expect(&mut self, value: f64) {
        *self.sizes.entry(bin(value)).or_default() += 1;
    }

    /// Starts a run that overstates rounding by the factor `gain`.
    pub fn start_run(&mut self, gain: f64) {
        self.runs.push(Run { gain, counts: HashMap::new() });
    }

    /// Notes that the present run has a number at `distance` from `expected`.
    pub fn add(&mut self, expected: f64, distance: f64) {
        if let Some(run) = self.runs.last_mut().filter(|_| distance > 0.0) {
            *run.counts.entry([bin(expected), bin(distance)]).or_default() += 1;
        }
    }

    fn count_where(&self, wanted: impl Fn(f64) -> bool) -> u64 {
        self.sizes.iter().filter(|(size, _)| wanted(start(**size))).map(|(_, count)| count).sum()
    }

    /// The tightest tolerance that holds each finite deviation. Of all ways to share it between an
    /// absolute and a relative part, this is the one that leaves the numbers the most digits.
    fn envelope(&self) -> Tolerance {
        let mut largest = BTreeMap::<Bin, f64>::new();
        for (size, off, _) in self.runs.iter().flat_map(Run::cells).filter(|cell| cell.1 < WILD) {
            let known = largest.entry(bin(size)).or_default();
            *known = known.max(off);
        }
        let absolute = Tolerance::new(largest.values().copied().fold(0.0, f64::max), 0.0);
        if !matches!(self.number, Number::Float(_)) {
            return absolute;
        }
        let sizes = BTreeMap::from_iter(self.sizes.iter().map(|(&size, &count)| (size, count)));
        let least = sizes.keys().find(|&&size| size > 0).map_or(1.0, |&size| start(size));
        // At the size `corner`, the two parts are equal.
        let cornered = |corner: f64| {
            let shares = largest.iter().map(|(&size, off)| off / (start(size) + corner));
            let relative = shares.fold(0.0, f64::max).min(WILD);
            Tolerance::new((relative * corner).min(WILD), relative)
        };
        let cost = |tolerance: Tolerance| -> f64 {
            let width = |size: Bin| tolerance.plus(self.number.floor()).at(start(size).max(least));
            sizes.iter().map(|(&size, &count)| count as f64 * width(size).ln()).sum()
        };
        let corners = sizes.keys().map(|&size| start(size)).chain([0.0]);
        let corners = corners.filter(|&corner| corner > 0.0 || !largest.contains_key(&0));
        let costed = corners.map(cornered).chain([absolute]).map(|it| (cost(it), it));
        costed.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(absolute, |(_, tolerance)| tolerance)
    }

    /// How many numbers of one run may lie beyond `limit`: the most that came near it in any run,
    /// and four standard deviations more.
    fn allowed_beyond(&self, limit: Tolerance) -> u64 {
        let near = |run: &Run| {
            let cells = run.cells().filter(|&(size, off, _)| LEAST_MARGIN * off > limit.at(size));
            (cells.map(|(.., count)| count).sum::<u64>() as f64 / run.gain).ceil()
        };
        let most = self.runs.iter().map(near).fold(0.0, f64::max);
        (1.25 * most + 4.0 * most.sqrt() + 2.0) as u64
    }

    /// The spread, or `None` if nothing has varied.
    pub fn spread(&self) -> Option<NoiseLimits> {
        let cells = || self.runs.iter().flat_map(Run::cells);
        cells().next()?;
        // The largest of a few samples says little about the next one, and the largest of many says
        // much. So the margin shrinks with the count of deviations that come near the envelope.
        let envelope = self.envelope();
        let near = cells().filter(|&(size, off, _)| 4.0 * off >= envelope.at(size));
        let samples = near.map(|(.., count)| count).sum::<u64>().max(1) as f64;
        let scaled = |factor: f64| {
            let [absolute, relative] = envelope.parts().map(|part| short(part * factor));
            match self.number {
                Number::Float(_) => Tolerance::new(absolute, relative),
                _ => Tolerance::new(absolute.round(), 0.0),
            }
        };
        let mut factor = LEAST_MARGIN + 16.0 / samples.sqrt();
        let mut spread = NoiseLimits { all: scaled(factor), most: Vec::new() };
        if cells().any(|(_, off, _)| off == WILD) {
            spread.most.push((spread.all, self.allowed_beyond(spread.all)));
            spread.all = Tolerance::new(WILD, 0.0);
        }
        let (total, floor) = (self.count_where(|_| true), self.number.floor());
        let matters = |limit: Tolerance| self.count_where(|x| x > 0.0 && limit.at(x) > floor.at(x));
        while matters(scaled(factor)) > 0 || (floor.is_zero() && !scaled(factor).is_zero()) {
            factor /= STEP;
            let (limit, count) = (scaled(factor), self.allowed_beyond(scaled(factor)));
            if 10 * count >= 9 * total {
                break;
            }
            // A wider limit adds little if it has much the same count.
            spread.most.pop_if(|(_, wider)| 2 * *wider >= count && spread.all.parts()[0] < WILD);
            spread.most.push((limit, count));
        }
        Some(spread)
    }

    /// Whether `spread` would refuse zeros in place of the numbers.
    pub fn has_signal(&self, spread: Option<&NoiseLimits>) -> bool {
        let NoiseLimits { all, most } = spread.cloned().unwrap_or_default();
        let stands_out = |(limit, count): (Tolerance, u64)| {
            self.count_where(|size| size > limit.at(size)) > count
        };
        most.into_iter().chain([(all, 0)]).any(stands_out)
    }
}
