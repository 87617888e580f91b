//! How far two floats may be apart.

/// Two floats agree if they differ by at most `absolute + relative * |expected|`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields, default))]
pub struct Tolerance {
    absolute: Margin,
    relative: Margin,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "f64"))]
struct Margin(f64);

impl TryFrom<f64> for Margin {
    type Error = &'static str;

    fn try_from(margin: f64) -> Result<Self, Self::Error> {
        match margin.is_finite() && margin >= 0.0 {
            true => Ok(Self(margin)),
            false => Err("a tolerance is a finite number, zero or more"),
        }
    }
}

impl Tolerance {
    /// Makes a tolerance. Both margins must be finite, and zero or more.
    pub fn new(absolute: f64, relative: f64) -> Self {
        Self { absolute: Margin(absolute), relative: Margin(relative) }
    }

    /// The absolute and the relative margin.
    pub fn parts(self) -> [f64; 2] {
        [self.absolute.0, self.relative.0]
    }

    /// The tolerance that allows both this and `other`, added up.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self::new(self.absolute.0 + other.absolute.0, self.relative.0 + other.relative.0)
    }

    /// Whether it allows no difference at all.
    pub fn is_zero(self) -> bool {
        self == Self::default()
    }

    /// The difference that is allowed from an expected value of `size`.
    pub fn at(self, size: f64) -> f64 {
        self.absolute.0 + self.relative.0 * size.abs()
    }

    /// Whether `found` is near enough. An infinity agrees only with itself, and a NaN with any NaN.
    pub fn allows(self, expected: f64, found: f64) -> bool {
        match expected.is_finite() {
            true => (expected - found).abs() <= self.at(expected),
            false => expected == found || (expected.is_nan() && found.is_nan()),
        }
    }
}

/// The significant digits that an error of this share leaves.
pub(crate) fn digits(error: f64) -> u32 {
    (-error.log10()).floor() as u32
}
