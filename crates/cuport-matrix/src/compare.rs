//! Compares two outputs: floats under a tolerance, everything else exactly.

use std::fmt::Write;
use std::sync::LazyLock;

use cuport_data::Tolerance;
use insta::TextSnapshotKind;
use insta::internals::TextSnapshotContents;
use regex::Regex;
use similar::{Change, ChangeTag, TextDiff};

/// Matches a number that has a decimal point or an exponent, and is not part of a word such as
/// `0x1e5`. A number without a point must not have leading zeros, so that a hash such as `0000e123`
/// is not taken for a float.
pub(crate) static FLOAT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"-?\b([0-9]+\.[0-9]+([eE][-+]?[0-9]+)?|[1-9][0-9]*[eE][-+]?[0-9]+|0[eE][-+]?0+)\b")
        .expect("a valid pattern")
});

static NAN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)\bnan\b").expect("a valid pattern"));
static SIGNED_NAN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)-(nan)\b").expect("a valid pattern"));

const MOST_DIFF_LINES: usize = 500;
/// If a line is longer than this, a diff shows only the part around its first difference.
const WIDEST: usize = 200;
const CONTEXT: usize = 40;

/// Splits a decimal number, without rounding, into its sign, its digits with no leading or trailing
/// zeros, and its exponent. Two spellings of the same value give the same parts.
fn decimal(number: &str) -> Option<(bool, String, i64)> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa
        .trim_start_matches('-')
        .split_once('.')
        .unwrap_or((mantissa.trim_start_matches('-'), ""));
    let digits = format!("{whole}{fraction}");
    let shift = whole.len() as i64 - (digits.len() - digits.trim_start_matches('0').len()) as i64;
    Some(match digits.trim_matches('0') {
        "" => (false, String::new(), 0),
        digits => (
            number.starts_with('-'),
            digits.into(),
            exponent.parse::<i64>().ok()?.checked_add(shift)?,
        ),
    })
}

fn floats_agree(tolerance: Tolerance, expected: &str, found: &str) -> bool {
    let is_near = |a: f64, b: f64| a.is_finite() && tolerance.at(a) > 0.0 && tolerance.allows(a, b);
    expected == found
        || expected.parse().ok().zip(found.parse().ok()).is_some_and(|(a, b)| is_near(a, b))
        || decimal(expected).is_some_and(|exact| Some(exact) == decimal(found))
}

/// The byte offset, in each of the two lines, of the first place where they disagree. Returns
/// `None` if they agree.
fn disagreement(tolerance: Tolerance, expected: &str, found: &str) -> Option<[usize; 2]> {
    let (lines, mut done) = ([expected, found], [0, 0]);
    while expected[done[0]..] != found[done[1]..] {
        let floats = [0, 1].map(|side| FLOAT.find_at(lines[side], done[side]));
        let [a, b] = [0, 1].map(|side| {
            &lines[side][done[side]..floats[side].map_or(lines[side].len(), |float| float.start())]
        });
        match floats {
            [Some(x), Some(y)] if a == b && floats_agree(tolerance, x.as_str(), y.as_str()) => {
                done = [x.end(), y.end()]
            }
            _ => {
                let same: usize = a
                    .chars()
                    .zip(b.chars())
                    .take_while(|(x, y)| x == y)
                    .map(|(x, _)| x.len_utf8())
                    .sum();
                return Some(done.map(|before| before + same));
            }
        }
    }
    None
}

/// A long line, cut down to what stands around byte `place`.
fn excerpt(line: &str, place: usize) -> String {
    if line.len() <= WIDEST {
        return line.to_owned();
    }
    let start = line.floor_char_boundary(place.saturating_sub(CONTEXT));
    let end = line.ceil_char_boundary(place + 2 * CONTEXT);
    let dots = |is_cut: bool| if is_cut { "..." } else { "" };
    format!("{}{}{}", dots(start > 0), &line[start..end], dots(end < line.len()))
}

/// Writes a stretch of removed and added lines, or of equal ones.
fn write_stretch(text: &mut String, tolerance: Tolerance, stretch: &[Change<&str>]) {
    let (old, new) = stretch
        .split_at(stretch.iter().take_while(|change| change.tag() == ChangeTag::Delete).count());
    let places = Vec::from_iter(
        old.iter().zip(new).map(|(a, b)| disagreement(tolerance, a.value(), b.value())),
    );
    for (side, changes) in [old, new].into_iter().enumerate() {
        for (index, change) in changes.iter().enumerate() {
            let place = places.get(index).copied().flatten().map_or(0, |both| both[side]);
            let _ = writeln!(text, "{}{}", change.tag(), excerpt(change.value(), place));
        }
    }
    for ((old, new), place) in old.iter().zip(new).zip(places) {
        if let Some([place, _]) =
            place.filter(|_| old.value().len().max(new.value().len()) > WIDEST)
        {
            let (before, line) = (&old.value()[..place], old.old_index().unwrap_or(0) + 1);
            let mut words = before.split([' ', '\t', ',', ';']);
            let item =
                1 + words.next_back().map_or(0, |_| words.filter(|word| !word.is_empty()).count());
            let _ = writeln!(
                text,
                " (line {line} first differs at item {item}, column {})",
                before.chars().count() + 1
            );
        }
    }
}

/// A diff of the lines that disagree, if any do.
pub(crate) fn difference(tolerance: Tolerance, expected: &str, found: &str) -> Option<String> {
    // Which sign a NaN gets differs from one machine to the next.
    let [expected, found] = [expected, found].map(|text| SIGNED_NAN.replace_all(text, "$1"));
    let expected: Vec<&str> = expected.lines().collect();
    // A line that agrees within the tolerance is replaced by the expected line, so that rounding
    // stays out of the diff.
    let found: Vec<&str> = (found.lines().enumerate())
        .map(|(i, line)| {
            expected
                .get(i)
                .copied()
                .filter(|twin| disagreement(tolerance, twin, line).is_none())
                .unwrap_or(line)
        })
        .collect();
    if expected == found {
        return None;
    }
    let diff = TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_slices(&expected, &found);
    let (mut text, mut room, mut left_out) = (String::new(), MOST_DIFF_LINES, 0);
    for operation in diff.grouped_ops(2).into_iter().flatten() {
        // The removed and the added lines are each cut short, so that neither crowds out the other.
        let (old, new): (Vec<_>, Vec<_>) =
            diff.iter_changes(&operation).partition(|change| change.tag() == ChangeTag::Delete);
        let shown = [&old, &new].map(|side| &side[..side.len().min(room / 2).min(16)]).concat();
        write_stretch(&mut text, tolerance, &shown);
        (room, left_out) = (room - shown.len(), left_out + old.len() + new.len() - shown.len());
    }
    if left_out > 0 {
        let _ = writeln!(text, "({left_out} more lines)");
    }
    Some(text)
}

/// The first line that holds a NaN. A NaN equals nothing, so a printed one must not pass just
/// because the snapshot has one too.
pub(crate) fn line_with_nan(text: &str) -> Option<&str> {
    text.lines().find(|line| NAN.is_match(line))
}

/// An output as insta would store it: without trailing white space, and with Unix line ends.
pub(crate) fn normalised(text: &str) -> String {
    TextSnapshotContents::new(text.to_owned(), TextSnapshotKind::File).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(absolute: f64, relative: f64, expected: &str, found: &str) -> bool {
        difference(Tolerance::new(absolute, relative), expected, found).is_none()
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
    fn with_no_tolerance_every_digit_counts() {
        assert!(!agree(
            0.0,
            0.0,
            "3.14159265358979323846264338327950288419716939937510",
            "3.141592653589793"
        ));
        assert!(!agree(0.0, 0.0, "1e-999", "2e-999") && !agree(1.0, 1.0, "0000e123", "0000e999"));
        assert!(agree(0.0, 0.0, "1.50 1e+06 -0.00 0.012", "1.5 1000000.0 0.0 1.2e-2"));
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
        assert_eq!(
            difference(Tolerance::new(0.01, 0.0), "1.000\n2\n", "1.001\n3\n").unwrap(),
            " 1.000\n-2\n+3\n"
        );
    }

    #[test]
    fn a_long_row_is_shown_where_it_differs() {
        let row = |fraction: &str| String::from_iter((0..1000).map(|i| format!("{i}.{fraction} ")));
        let wrong = row("001").replace(" 700.", " 900.");
        let diff = difference(
            Tolerance::new(0.01, 0.0),
            &format!("é\n{}", row("0")),
            &format!("é\n{wrong}"),
        )
        .unwrap();
        assert!(
            diff.contains("699.0 700.0 ") && diff.contains("699.001 900.001 ") && diff.len() < 400,
            "{diff}"
        );
        assert!(diff.ends_with("(line 2 first differs at item 701, column 4091)\n"), "{diff}");
    }

    #[test]
    fn nan_is_a_word_of_its_own() {
        assert_eq!(line_with_nan("banana\nx=-nan\n"), Some("x=-nan"));
        assert_eq!(line_with_nan("nanoseconds"), None);
        assert_eq!(difference(Tolerance::default(), "x=-nan", "x=nan"), None);
        assert!(difference(Tolerance::default(), "-nano", "nano").is_some());
    }
}
