//! Compares two outputs: floats under a tolerance, everything else exactly.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use similar::TextDiff;

/// A number with a decimal point or an exponent, and not part of a word such as `0x1e5`.
static FLOAT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"-?\b[0-9]+(\.[0-9]+([eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+)\b")
        .expect("a valid pattern")
});

static NAN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)\bnan\b").expect("a valid pattern"));

const MOST_DIFF_LINES: usize = 500;

/// Two floats agree if they differ by at most `absolute + relative * |expected|`.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Tolerance {
    absolute: Margin,
    relative: Margin,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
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
    fn lines_agree(self, expected: &str, found: &str) -> bool {
        let floats_agree =
            |expected: &str, found: &str| match (expected.parse::<f64>(), found.parse::<f64>()) {
                (Ok(a), Ok(b)) if a.is_finite() => {
                    (a - b).abs() <= self.absolute.0 + self.relative.0 * a.abs()
                }
                _ => false,
            };
        expected == found
            || FLOAT.split(expected).eq(FLOAT.split(found))
                && (FLOAT.find_iter(expected).zip(FLOAT.find_iter(found)))
                    .all(|(a, b)| a.as_str() == b.as_str() || floats_agree(a.as_str(), b.as_str()))
    }

    /// A diff of the lines that disagree, if any do.
    pub(crate) fn difference(self, expected: &str, found: &str) -> Option<String> {
        let expected: Vec<&str> = expected.lines().collect();
        // A line that agrees is replaced by its twin, so that rounding stays out of the diff.
        let found: Vec<&str> = (found.lines().enumerate())
            .map(|(i, line)| {
                expected.get(i).copied().filter(|twin| self.lines_agree(twin, line)).unwrap_or(line)
            })
            .collect();
        if expected == found {
            return None;
        }
        let diff = TextDiff::configure()
            .timeout(std::time::Duration::from_secs(1))
            .diff_slices(&expected, &found);
        let mut changes = diff
            .grouped_ops(2)
            .into_iter()
            .flatten()
            .flat_map(|op| diff.iter_changes(&op).collect::<Vec<_>>());
        let mut text = String::new();
        for change in changes.by_ref().take(MOST_DIFF_LINES) {
            let _ = writeln!(text, "{}{}", change.tag(), change.value());
        }
        if let more @ 1.. = changes.count() {
            let _ = writeln!(text, "({more} more lines)");
        }
        Some(text)
    }
}

/// The first line that holds a NaN, which equals nothing, not even itself in a snapshot.
pub(crate) fn line_with_nan(text: &str) -> Option<&str> {
    text.lines().find(|line| NAN.is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(absolute: f64, relative: f64, expected: &str, found: &str) -> bool {
        let tolerance = Tolerance { absolute: Margin(absolute), relative: Margin(relative) };
        tolerance.difference(expected, found).is_none()
    }

    #[test]
    fn floats_compare_under_the_tolerance_across_rounding_boundaries() {
        assert!(agree(1e-5, 0.0, "x=0.999999, y", "x=1.000001, y"));
        assert!(agree(1e-5, 0.0, "-0.000001", "0.000001"));
        assert!(agree(0.0, 1e-3, "1.0e+06", "1.0009e6"));
        assert!(!agree(0.0, 1e-3, "1.0e+06", "1.0011e6"));
        assert!(!agree(0.0, 0.0, "1.5", "1.50001"));
        assert!(!agree(1.0, 1.0, "1.5", "inf"));
        assert!(!agree(1.0, 1.0, "1e999", "1.5"));
    }

    #[test]
    fn everything_else_compares_exactly() {
        for (expected, found) in [
            ("10", "11"),
            ("0x1e1", "0x1e2"),
            ("a 1.0", "b 1.0"),
            ("1.0", "1.0 1.0"),
            ("a", "a\nb"),
            ("a\nb", "a"),
        ] {
            assert!(!agree(1e9, 1e9, expected, found), "{expected} and {found}");
        }
    }

    #[test]
    fn the_diff_leaves_out_rounding() {
        let tolerance = Tolerance { absolute: Margin(0.01), relative: Margin(0.0) };
        assert_eq!(tolerance.difference("1.000\n2\n", "1.001\n3\n").unwrap(), " 1.000\n-2\n+3\n");
    }

    #[test]
    fn nan_is_a_word_of_its_own() {
        assert_eq!(line_with_nan("banana\nx=-nan\n"), Some("x=-nan"));
        assert_eq!(line_with_nan("nanoseconds"), None);
    }
}
