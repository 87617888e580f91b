//! How far numbers of one kind may be from the legacy program's.

use crate::distance::typical;
use crate::{Number, Tolerance};

/// Any float may be off by this many units in its last place, as one that is divided by 3 is from
/// one that is multiplied by a third.
const FLOOR_ULPS: f64 = 8.0;

/// The limits on some numbers, margin included. The default allows no difference.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct NoiseLimits {
    /// Every number lies within this.
    pub all: Tolerance,
    /// Tighter limits, each with the count of numbers that may lie beyond it. With them, a few
    /// elements that jump at a threshold do not excuse the others.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub most: Vec<(Tolerance, u64)>,
}

/// A [`NoiseLimits`] in use, which counts the numbers that it has let pass.
#[derive(Debug, Clone)]
pub struct Budget {
    left: NoiseLimits,
    /// What is allowed on top of each limit.
    floor: Tolerance,
}

impl Number {
    /// What is allowed to a number of this type on top of its measured noise.
    pub fn floor(self) -> Tolerance {
        match self {
            Self::Float(4) => {
                Tolerance::new(f32::MIN_POSITIVE.into(), FLOOR_ULPS * f64::from(f32::EPSILON))
            }
            Self::Float(_) => Tolerance::new(f64::MIN_POSITIVE, FLOOR_ULPS * f64::EPSILON),
            _ => Tolerance::default(),
        }
    }

    /// What is allowed to numbers of this type whose noise cannot be measured. They are among
    /// `values`, whose typical size sets the scale for those near zero.
    pub fn default_tolerance(self, values: impl IntoIterator<Item = f64>) -> Tolerance {
        let relative = match self {
            Self::Float(4) => 128.0 * f64::from(f32::EPSILON),
            Self::Float(_) => 4096.0 * f64::EPSILON,
            _ => return Tolerance::default(),
        };
        Tolerance::new(relative * typical(values), relative).plus(self.floor())
    }
}

impl Budget {
    /// Starts to apply `spread`, and `floor` on top of it.
    pub fn new(spread: Option<&NoiseLimits>, floor: Tolerance) -> Self {
        Self { left: spread.cloned().unwrap_or_default(), floor }
    }

    /// The most that a number of this size can be off.
    pub fn widest(&self, size: f64) -> f64 {
        self.left.all.plus(self.floor).at(size)
    }

    /// Whether a number may lie at `distance` from `expected`.
    pub fn admits(&mut self, expected: f64, distance: f64) -> bool {
        let size = if expected.is_finite() { expected } else { 0.0 };
        let excess = distance - self.floor.at(size);
        let mut is_admitted = excess <= self.left.all.at(size);
        for (_, count) in self.left.most.iter_mut().filter(|(limit, _)| excess > limit.at(size)) {
            is_admitted &= *count > 0;
            *count = count.saturating_sub(1);
        }
        is_admitted
    }
}
