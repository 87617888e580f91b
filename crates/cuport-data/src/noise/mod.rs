//! How much a result varies between runs of the legacy program that are all right.
//!
//! The emulator runs the program again in each [`Variation`]. A [`Gauge`] compares those runs with
//! the plain one, and sums them up as a [`Noise`], which is small enough to be stored.

mod deviations;
mod gauge;
mod order;
mod parts;
mod spread;
#[cfg(test)]
mod tests;
mod variation;

use std::collections::BTreeMap;

pub use self::deviations::Deviations;
pub use self::gauge::Gauge;
pub(crate) use self::parts::Parts;
pub use self::spread::{Budget, NoiseLimits};
pub use self::variation::{VARIATION_VARIABLE, Variation};

/// The noise of one result. The default is that of a result which never varies.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, rename_all = "kebab-case"))]
pub struct Noise {
    /// The spread of each part that varies, by a name such as `.x`, `[2]` or `f32`.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_default"))]
    pub parts: BTreeMap<String, NoiseLimits>,
    /// The first significant digit in which its floats were seen to vary.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_default"))]
    pub digit: Option<u32>,
    /// The ranges of a transfer's elements that come in any order.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_default"))]
    pub unordered: Vec<[u64; 2]>,
    /// Whether the number of its transfers varies, so that only the last one can be compared.
    #[cfg_attr(feature = "serde", serde(rename = "only-last", skip_serializing_if = "is_default"))]
    pub is_only_last: bool,
    /// By how many bytes the size of its last transfer may vary.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_default"))]
    pub size_slack: u64,
    /// Whether it varies so much that zeros would pass for it.
    #[cfg_attr(feature = "serde", serde(rename = "all-noise", skip_serializing_if = "is_default"))]
    pub is_all_noise: bool,
    /// Whether its floats also get the default for their type and scale, because something computes
    /// them that the emulator cannot vary.
    #[cfg_attr(feature = "serde", serde(rename = "default", skip_serializing_if = "is_default"))]
    pub has_default: bool,
}

#[cfg(feature = "serde")]
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Noise {
    /// What is taken for the noise of a result that has not been measured.
    pub const ASSUMED: &'static Self = &Self::steady(true);
    /// The noise of a result that never varies.
    pub const NONE: &'static Self = &Self::steady(false);

    const fn steady(has_default: bool) -> Self {
        Self {
            parts: BTreeMap::new(),
            digit: None,
            unordered: Vec::new(),
            is_only_last: false,
            size_slack: 0,
            is_all_noise: false,
            has_default,
        }
    }
}
