//! Measures the noise of one result.

use std::io;

use super::deviations::Deviations;
use super::{Noise, Parts, Variation, order};
use crate::stream::{Side, each_difference};
use crate::{Element, Number};

/// Compares a result of the plain run with the same result of each variation in turn.
pub struct Gauge<'a> {
    element: Element,
    plain: Vec<Side<'a>>,
    parts: Parts,
    /// One for each part. They are made when the first difference is seen.
    deviations: Vec<Deviations>,
    noise: Noise,
    /// The largest error of a float, as a share of its size.
    error: f64,
}

impl<'a> Gauge<'a> {
    /// `plain` has each of the result's transfers.
    pub fn new(element: Element, plain: Vec<Side<'a>>) -> Self {
        let parts = Parts::new(&element, Side::common_size(&plain));
        Self { element, plain, parts, deviations: Vec::new(), noise: Noise::default(), error: 0.0 }
    }

    /// Takes the transfers of a variation, and returns whether they differ from the plain ones.
    /// The variations of order have to come first.
    pub fn add(&mut self, other: &[Side<'_>], variation: Variation) -> io::Result<bool> {
        let (Some((&last, earlier)), Some((&other_last, others))) =
            (self.plain.split_last(), other.split_last())
        else {
            return Ok(false);
        };
        let pairs = earlier.iter().copied().zip(others.iter().copied()).chain([(last, other_last)]);
        let mut pairs = Vec::from_iter(pairs);
        let has_other_shape =
            earlier.len() != others.len() || pairs.iter().any(|(a, b)| a.size() != b.size());
        self.noise.is_only_last |= has_other_shape && self.plain.len().max(other.len()) > 1;
        let slack = 4 * last.size().abs_diff(other_last.size());
        self.noise.size_slack = self.noise.size_slack.max(slack);
        pairs.retain(|(a, b)| a.size() == b.size());

        let mut differing = Vec::new();
        for (plain, other) in pairs {
            if !each_difference([plain, other], &self.element, &[], |_| false)? {
                differing.push([plain, other]);
            }
        }
        if differing.is_empty() {
            return Ok(has_other_shape);
        }
        if variation.order > 0 {
            differing.iter().try_for_each(|&sides| self.find_order(sides))?;
        }
        self.start_run(variation.gain())?;
        for sides in differing {
            each_difference(sides, &self.element, &self.noise.unordered, |spot| {
                let part = self.parts.of(spot.offset, spot.number);
                self.deviations[part].add(spot.expected, spot.distance);
                self.error = self.error.max(spot.error() / variation.gain());
                true
            })?;
        }
        Ok(true)
    }

    fn find_order(&mut self, sides: [Side<'_>; 2]) -> io::Result<()> {
        let [plain, other] = [sides[0].whole()?, sides[1].whole()?];
        let mut ranges = order::shuffled(&plain, &other, &self.element);
        if self.plain.len() > 1 && !ranges.is_empty() {
            ranges = vec![order::WHOLE];
        }
        self.noise.unordered = order::joined([&self.noise.unordered[..], &ranges].concat());
        Ok(())
    }

    fn start_run(&mut self, gain: f64) -> io::Result<()> {
        if self.deviations.is_empty() {
            self.deviations.extend(self.parts.all.iter().map(|part| Deviations::new(part.1)));
            for side in &self.plain {
                side.each_value(&self.element, |offset, number: Number, value| {
                    self.deviations[self.parts.of(offset, number)].expect(value)
                })?;
            }
        }
        self.deviations.iter_mut().for_each(|part| part.start_run(gain));
        Ok(())
    }

    /// The noise that the variations have shown.
    pub fn finish(self) -> Noise {
        let (mut noise, mut has_signal) = (self.noise, false);
        for ((name, _), deviations) in self.parts.all.into_iter().zip(&self.deviations) {
            let spread = deviations.spread();
            has_signal |= deviations.has_signal(spread.as_ref());
            noise.parts.extend(spread.map(|spread| (name, spread)));
        }
        noise.is_all_noise = !has_signal && !noise.parts.is_empty();
        noise.digit = (self.error > 0.0).then(|| crate::tolerance::digits(self.error) + 1);
        noise
    }
}
