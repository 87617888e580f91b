//! Finds masks. A mask is a filter that hides exactly the words of a line that were seen to vary
//! from run to run.

use std::fmt::Write;
use std::sync::LazyLock;

use cuport_data::Tolerance;
use regex::Regex;

use crate::bytes::harmless;
use crate::compare::difference;
use crate::process::Output;

const MARK: &str = "[varies]";
const NUMBER: &str = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|inf|nan|NaN)";
const ADDRESS: &str = r"(?:0x)?[0-9a-fA-F]+";
/// A private-use character that replaces the device's name, so that the name counts as one word.
const DEVICE: &str = "\u{e000}";
const MOST_MASKS: usize = 100;

/// Matches a word together with the padding before it, because the padding depends on the word's
/// width.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let address = r"0x[0-9a-fA-F]+|[57][0-9a-f]{11}\b";
    let number = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|(?:inf|nan|NaN)\b)";
    Regex::new(&format!(r"\s*(?:{address}|{number}|[A-Za-z_]+|\S)")).expect("a valid pattern")
});

pub(super) struct Mask {
    pattern: Regex,
    replacement: String,
    /// The indices of the lines that the mask matches.
    touched: Vec<usize>,
    /// The line that the mask was made from.
    example: String,
}

/// One run's text, and the name that its device had.
pub(super) struct Seen<'a> {
    pub(super) text: String,
    pub(super) device: &'a str,
}

/// The text of a run that filters apply to: its stdout, followed by its output files.
pub(super) fn text(output: &Output) -> String {
    let lines =
        [&output.stdout].into_iter().chain(output.files.values()).flat_map(|text| text.lines());
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn on_line(masks: &[Mask], line: &str) -> String {
    masks.iter().fold(line.to_owned(), |line, mask| {
        mask.pattern.replace(&line, &mask.replacement).into_owned()
    })
}

fn is_all(pattern: &'static LazyLock<Regex>, words: &[&str]) -> bool {
    words.iter().all(|word| pattern.is_match(word.trim_start()))
}

static IS_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("^{NUMBER}$")).expect("a valid pattern"));
static IS_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("^{ADDRESS}$")).expect("a valid pattern"));

/// Builds a pattern that matches all `versions` of one line, and a replacement that masks the words
/// that vary and keeps the others. A number that does not vary is matched literally if
/// `is_literal`, and otherwise as any number.
fn rule(versions: &[String], tolerance: Tolerance, is_literal: bool) -> (String, String) {
    let words: Vec<Vec<&str>> = versions
        .iter()
        .map(|line| WORD.find_iter(line).map(|word| word.as_str()).collect())
        .collect();
    let agree = |column: &[&str]| {
        column.iter().all(|word| difference(tolerance, column[0], word).is_none())
    };
    let shortest = words.iter().map(Vec::len).min().unwrap_or(0);
    let from_start = |index: usize| Vec::from_iter(words.iter().map(|line| line[index]));
    let from_end =
        |index: usize| Vec::from_iter(words.iter().map(|line| line[line.len() - 1 - index]));
    // Each column holds the versions of one word. If the versions have different numbers of words,
    // everything between their common start and their common end is masked as one word.
    let columns: Vec<Vec<&str>> = match words.iter().all(|line| line.len() == shortest) {
        true => (0..shortest).map(from_start).collect(),
        false => {
            let head: Vec<Vec<&str>> =
                (0..shortest).map(from_start).take_while(|column| agree(column)).collect();
            let tail: Vec<Vec<&str>> = (0..shortest - head.len())
                .map(from_end)
                .take_while(|column| agree(column))
                .collect();
            head.into_iter().chain([vec![DEVICE]]).chain(tail.into_iter().rev()).collect()
        }
    };

    let (mut pattern, mut replacement, mut groups) = (String::from("^("), String::from("${1}"), 1);
    for column in &columns {
        let (word, is_number) = (column[0], is_all(&IS_NUMBER, column));
        if agree(column) && !word.ends_with(DEVICE) {
            pattern += &if is_number && !is_literal {
                format!(r"\s*{NUMBER}")
            } else {
                regex::escape(word)
            };
            continue;
        }
        let class = match () {
            () if is_number => NUMBER,
            () if word.ends_with(DEVICE) => ".*?",
            () if is_all(&IS_ADDRESS, column) => ADDRESS,
            () => r"\w+",
        };
        groups += 1;
        let _ = write!(pattern, r")\s*{class}(");
        let _ = write!(
            replacement,
            "{}{MARK}${{{groups}}}",
            if word.starts_with(char::is_whitespace) { " " } else { "" }
        );
    }
    (pattern + r")\s*$", replacement)
}

/// Finds masks that make the `runs` agree. If a line cannot be masked, the error holds that line as
/// each run printed it. The first run is the one that becomes the snapshot.
pub(super) fn find(runs: &[Seen<'_>], tolerance: Tolerance) -> Result<Vec<Mask>, Vec<String>> {
    let lines: Vec<Vec<&str>> = runs.iter().map(|run| run.text.lines().collect()).collect();
    if lines.iter().any(|run| run.len() != lines[0].len()) {
        return Err(lines.iter().map(|run| format!("({} lines in all)", run.len())).collect());
    }
    let varies = |masks: &[Mask], index: usize| {
        let first = on_line(masks, lines[0][index]);
        lines[1..].iter().any(|run| {
            run[index] != lines[0][index]
                && difference(tolerance, &first, &on_line(masks, run[index])).is_some()
        })
    };
    let varying: Vec<bool> = (0..lines[0].len()).map(|index| varies(&[], index)).collect();
    let mut masks: Vec<Mask> = Vec::new();
    for index in (0..varying.len()).filter(|&index| varying[index]) {
        if !varies(&masks, index) {
            continue;
        }
        let versions = Vec::from_iter(
            lines
                .iter()
                .zip(runs)
                .map(|(run, seen)| on_line(&masks, run[index]).replace(seen.device, DEVICE)),
        );
        let mask = [false, true].into_iter().find_map(|is_literal| {
            let (pattern, replacement) = rule(&versions, tolerance, is_literal);
            let pattern = Regex::new(&pattern).ok()?;
            let touched = Vec::from_iter(
                (0..varying.len())
                    .filter(|&other| pattern.is_match(&on_line(&masks, lines[0][other]))),
            );
            // A mask must not match any line that is the same in all runs.
            let example = lines[0][index].to_owned();
            touched.iter().all(|&other| varying[other]).then_some(Mask {
                pattern,
                replacement,
                touched,
                example,
            })
        });
        masks.extend(mask);
        if varies(&masks, index) || masks.len() > MOST_MASKS {
            return Err(lines.iter().map(|run| run[index].to_owned()).collect());
        }
    }
    Ok(masks)
}

impl Mask {
    fn lines(&self) -> String {
        let numbers =
            Vec::from_iter(self.touched.iter().take(5).map(|index| (index + 1).to_string()));
        match self.touched.len() {
            1 => format!("line {}", numbers[0]),
            count @ 6.. => format!("lines {} and {} more", numbers.join(", "), count - 5),
            _ => format!("lines {}", numbers.join(", ")),
        }
    }

    fn shown(&self) -> String {
        let masked = self.pattern.replace(&self.example, &self.replacement);
        console::truncate_str(&harmless(&masked), 120, "...").into_owned()
    }

    pub(super) fn remark(&self) -> String {
        format!("A filter masks what varies on {} of the output: {}", self.lines(), self.shown())
    }
}

/// The `filters` entry of `matrix.toml` for these masks.
pub(super) fn lines(masks: &[Mask]) -> String {
    if masks.is_empty() {
        return String::new();
    }
    let mut text = String::from(
        "# These words changed with the clock, the device's name or its addresses.\nfilters = [\n",
    );
    for mask in masks {
        let [pattern, replacement] =
            [mask.pattern.as_str(), &mask.replacement].map(toml::Value::from);
        let _ = writeln!(
            text,
            "    # {}: {}\n    {{ pattern = {pattern}, replacement = {replacement} }},",
            mask.lines(),
            mask.shown()
        );
    }
    text + "]\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(masks: &[Mask], text: &str) -> String {
        text.lines().map(|line| on_line(masks, line) + "\n").collect()
    }

    fn masks(first: &str, second: &str) -> Result<Vec<Mask>, Vec<String>> {
        let seen = |text: &str, device| Seen { text: text.into(), device };
        find(&[seen(first, "one GPU"), seen(second, "Another 9000 GX")], Tolerance::new(0.0, 1e-5))
    }

    #[test]
    fn only_the_words_that_varied_are_masked() {
        let first = "time = 0.5\nsum 3.25 on one GPU in   9.5ms at 0x200000400\nstep 1: 4 us\nstep 2: 5 us\nSat Dec  5";
        let second = "time = 0.5\nsum 3.25001 on Another 9000 GX in 120.0ms at 0x7f00\nstep 1: 40 us\nstep 2: 50 us\nMon Jan 15";
        let found = masks(first, second).unwrap();
        let port =
            "time = 0.7\nsum 3.5 on CPU in 1e-3ms at 0x1\nstep 1: 0 us\nstep 2: 0 us\nTue Feb 1";
        assert_eq!(
            applied(&found, port),
            "time = 0.7\nsum 3.5 on [varies] in [varies]ms at [varies]\nstep 1: [varies] us\nstep 2: [varies] us\n[varies] [varies] [varies]\n"
        );
        assert_eq!(
            found[1].remark(),
            "A filter masks what varies on lines 3, 4 of the output: step 1: [varies] us"
        );
    }

    #[test]
    fn a_filter_never_reaches_a_steady_line() {
        let found = masks("1 7\n2 8", "1 7\n2 9").unwrap();
        assert_eq!(applied(&found, "1 0\n2 0"), "1 0\n2 [varies]\n");
        assert!(masks("7\n8", "7\n9").is_err() && masks("a", "a\nb").is_err());
    }
}
