//! The line that tells the user how one result has fared.

use crate::compare::{Measure, Nearness};
use crate::tolerance::digits;
use crate::{Criteria, Difference, Noise, Number, Summary};

/// A tolerance that is this many times wider than it needs to be is pointed out.
const FAR_LOOSER: f64 = 100.0;

/// What a comparison has found.
#[derive(Debug, Clone, Default)]
pub struct Compared {
    /// One for each result that does not agree.
    pub differences: Vec<Difference>,
    /// One for each other result.
    pub outcomes: Vec<Outcome>,
}

/// How much it means that a result agrees, the most first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
pub enum Evidence {
    /// It is as near as the legacy program is to itself.
    Full,
    /// The case's tolerance allows far more than the noise.
    Loose,
    /// Nothing, since the result is all noise or all NaN.
    Void,
}

/// A result that has not failed.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Outcome {
    /// The result's place in the legacy program, or its file.
    pub label: String,
    /// The rest of the sentence, such as "agrees to 6 digits".
    pub line: String,
    /// How much that means.
    pub worth: Evidence,
    /// The largest error of a float, as a share of its size.
    pub error: f64,
}

fn ordinal(number: u32) -> String {
    let ending = ["th", "st", "nd", "rd"].get(number as usize).unwrap_or(&"th");
    format!("{number}{ending}")
}

impl Outcome {
    /// The outcome of a result that is compared exactly, or whose `line` needs no figures.
    pub fn plain(label: &str, line: &str, worth: Evidence) -> Self {
        Self { label: label.into(), line: line.into(), worth, error: 0.0 }
    }

    /// The outcome of a result that proves nothing, whatever a port makes of it.
    pub fn void(summary: &Summary, noise: Option<&Noise>) -> Option<Self> {
        let cause = match noise.is_some_and(|noise| noise.is_all_noise) {
            _ if summary.has_no_finite_value() => "is all NaN or infinite",
            true => {
                "is all noise, as other roundings or another order of atomics change every digit"
            }
            false => return None,
        };
        Some(Self::plain(
            summary.label(),
            &format!("{cause}, so it proves nothing"),
            Evidence::Void,
        ))
    }

    pub(crate) fn of_other_size(label: &str) -> Self {
        let line = "has another length in the port, as it has in the original with other roundings, so it is not compared";
        Self::plain(label, line, Evidence::Void)
    }

    pub(crate) fn of(summary: &Summary, measure: &Measure<'_>) -> Self {
        let Criteria { tolerance, noise } = measure.standard;
        let Nearness { error, integers } = measure.nearness;
        if let Some(void) = Self::void(summary, noise) {
            return void;
        }
        let known = noise.unwrap_or(Noise::ASSUMED);
        let mut line = match (digits(error), integers) {
            (_, 1) => "agrees but for 1 integer".into(),
            (_, 2..) => format!("agrees but for {integers} integers"),
            _ if error == 0.0 && known.unordered.is_empty() => "is equal".into(),
            _ if error == 0.0 => "has the same items".into(),
            (1, _) => "agrees to 1 digit".into(),
            (digits, _) => format!("agrees to {digits} digits"),
        };
        line += &match known.digit {
            _ if integers > 0 => "; the original itself varies as much".into(),
            Some(digit) if error > 0.0 => {
                format!("; the original itself varies in the {}", ordinal(digit))
            }
            Some(digit) => format!("; the original itself varies in the {} digit", ordinal(digit)),
            None if !known.unordered.is_empty() => {
                "; their order varies in the original itself".into()
            }
            None if error > 0.0 && known.has_default && tolerance.is_none() => {
                "; its noise is not measured, so the default for its type applies".into()
            }
            None => String::new(),
        };
        line.extend(
            known
                .is_only_last
                .then_some("; only its last state counts, as the number of steps varies"),
        );
        let looseness = tolerance.zip(summary.float_size()).map_or(0.0, |(tolerance, size)| {
            let number = Number::Float(if measure.element.float_sizes() == 8 { 8 } else { 4 });
            let least =
                if known.has_default { number.default_tolerance([size]) } else { number.floor() };
            let needed = known.parts.values().map(|spread| spread.all.at(size)).fold(0.0, f64::max);
            if size > 0.0 { tolerance.at(size) / (needed + least.at(size)) } else { 0.0 }
        });
        let worth = if looseness > FAR_LOOSER { Evidence::Loose } else { Evidence::Full };
        if worth == Evidence::Loose {
            line += &format!(
                "; the case's `tolerance` is far looser than the noise, by {} digits",
                digits(1.0 / looseness)
            );
        }
        Self { label: summary.label().into(), line, worth, error }
    }
}
