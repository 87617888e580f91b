//! The noise of printed numbers.
//!
//! Lines that differ only in their numbers have the same shape. The numbers at one place in all
//! lines of a shape form a column, which has one noise. So each figure of a report has its own, and
//! so has each column of a table.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use cuport_data::{Budget, Deviations, Noise, Number, Variation};
use regex::Regex;

use super::{CaseNoise, part_key};
use crate::compare::FLOAT;

/// In a line with more numbers than these, they all belong to one column.
const MOST_COLUMNS: usize = 16;
/// If more lines than these change their words from run to run, the whole text is not compared.
const MOST_UNSTEADY: usize = 100;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"{}|-?\b(0|[1-9][0-9]*)\b", FLOAT.as_str())).expect("a valid pattern")
});

struct Line<'a> {
    text: &'a str,
    /// The text between the numbers, without the padding before each.
    shape: Vec<&'a str>,
    /// Where each number is, with its padding.
    numbers: Vec<Range<usize>>,
}

/// A number's line and its place in that line, both counted from 0.
type Place = [usize; 2];

impl<'a> Line<'a> {
    fn new(text: &'a str) -> Self {
        let (mut line, mut done) = (Self { text, shape: Vec::new(), numbers: Vec::new() }, 0);
        for number in NUMBER.find_iter(text) {
            let words = text[done..number.start()].trim_end();
            line.shape.push(words);
            line.numbers.push(done + words.len()..number.end());
            done = number.end();
        }
        line.shape.push(&text[done..]);
        line
    }

    fn number(&self, index: usize) -> &'a str {
        self.text[self.numbers[index].clone()].trim_start()
    }
}

fn lines(text: &str) -> Vec<Line<'_>> {
    text.lines().map(Line::new).collect()
}

/// The places of each column, by the place of its first number.
fn columns(lines: &[Line<'_>]) -> BTreeMap<Place, Vec<Place>> {
    let (mut firsts, mut columns) = (HashMap::new(), BTreeMap::<Place, Vec<Place>>::new());
    for (index, Line { shape, numbers, .. }) in lines.iter().enumerate() {
        let first = *firsts.entry(shape).or_insert(index);
        for at in 0..numbers.len() {
            let column = if numbers.len() > MOST_COLUMNS { 0 } else { at };
            columns.entry([first, column]).or_default().push([index, at]);
        }
    }
    columns
}

fn line_key(name: &str, line: usize) -> String {
    format!("{name}, line {}", line + 1)
}

fn column_key(name: &str, [line, column]: Place) -> String {
    format!("{}, number {}", line_key(name, line), column + 1)
}

fn is_float(number: &str) -> bool {
    number.contains(['.', 'e', 'E'])
}

fn value(number: &str) -> f64 {
    number.parse().unwrap_or(f64::NAN)
}

/// The value of a 1 in the last digit of a float. It is infinite for an integer, which may be a
/// float that `%g` has shortened.
fn unit(number: &str) -> f64 {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let decimals = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    if is_float(number) { 10_f64.powf(value(exponent) - decimals as f64) } else { f64::INFINITY }
}

/// The type that a printed float may have had: the narrowest that has a value which prints as it.
/// A number with more digits than a double can give has none.
fn narrowest(number: &str) -> Option<Number> {
    let digits = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_start_matches('0').to_owned()
    };
    let own = digits(number);
    let prints = |value: f64| digits(&format!("{value:.*e}", own.len().clamp(1, 800) - 1)) == own;
    match value(number) {
        value if value == 0.0 || prints((value as f32).into()) => Some(Number::Float(4)),
        value => prints(value).then_some(Number::Float(8)),
    }
}

/// The numbers of a column in the expected and the found text, with the place of each found one.
/// Lines of another shape are left out.
fn pairs<'a>(
    places: &[Place],
    texts: [&[Line<'a>]; 2],
    is_sorted: bool,
) -> Vec<([&'a str; 2], Place)> {
    let is_alike = |&&[line, _]: &&Place| {
        texts[1].get(line).is_some_and(|it| it.shape == texts[0][line].shape)
    };
    let places = Vec::from_iter(places.iter().filter(is_alike).copied());
    let [expected, found] = texts.map(|text| {
        let mut numbers =
            Vec::from_iter(places.iter().map(|&[line, at]| (text[line].number(at), [line, at])));
        if is_sorted {
            numbers.sort_by(|a, b| value(a.0).total_cmp(&value(b.0)));
        }
        numbers
    });
    expected.into_iter().zip(found).map(|((a, _), (b, place))| ([a, b], place)).collect()
}

/// How far apart two printed numbers are, and the value of the finer one's last digit. That is 0
/// for two integers.
fn gap(numbers: [&str; 2]) -> [f64; 2] {
    let distance = (value(numbers[0]) - value(numbers[1])).abs();
    let unit = unit(numbers[0]).min(unit(numbers[1]));
    if unit.is_finite() {
        [distance, unit]
    } else {
        [distance.max((numbers[0] != numbers[1]).into()), 0.0]
    }
}

impl CaseNoise {
    /// Adds the noise of the text `name`, from its plain form and its variations.
    pub(crate) fn measure_text(&mut self, name: &str, plain: &str, others: &[(Variation, String)]) {
        let others =
            Vec::from_iter(others.iter().filter(|it| it.1 != plain).map(|it| (it.0, lines(&it.1))));
        let plain = if others.is_empty() { Vec::new() } else { lines(plain) };
        for (first, places) in columns(&plain) {
            let differ = |pairs: Vec<([&str; 2], Place)>| pairs.iter().any(|([a, b], _)| a != b);
            let is_unordered = others.iter().any(|(variation, other)| {
                let [in_order, sorted] =
                    [false, true].map(|it| differ(pairs(&places, [&plain, other], it)));
                variation.order > 0 && in_order && !sorted
            });
            let numbers = || places.iter().map(|&[line, at]| plain[line].number(at));
            // `%g` prints a float that happens to be whole as an integer.
            let mut varied =
                others.iter().flat_map(|(_, other)| pairs(&places, [&plain, other], false));
            let has_floats = numbers().any(is_float) || varied.any(|([_, it], _)| is_float(it));
            let number = if has_floats { Number::Float(8) } else { Number::Signed(8) };
            let mut deviations = Deviations::new(number);
            numbers().for_each(|number| deviations.expect(value(number)));
            for (variation, other) in &others {
                deviations.start_run(variation.gain());
                for (numbers, _) in pairs(&places, [&plain, other], is_unordered) {
                    // One unit may be no more than the rounding of the last digit, which `forgive`
                    // allows for. Only a share of it counts, which the margin then restores.
                    let [distance, unit] = gap(numbers);
                    let beyond = (distance - unit).max(distance.min(unit / 8.0));
                    deviations.add(value(numbers[0]), beyond);
                }
            }
            let parts =
                BTreeMap::from_iter(deviations.spread().map(|spread| (String::new(), spread)));
            let unordered = Vec::from_iter(is_unordered.then_some([0, places.len() as u64]));
            let noise = Noise { parts, unordered, ..Noise::default() };
            self.entries.extend((noise != *Noise::NONE).then(|| (column_key(name, first), noise)));
        }
    }

    /// Marks what differs between two forms of the text `name` as no result. Returns false if that
    /// is too much of it.
    pub(crate) fn leave_out(&mut self, name: &str, plain: &str, other: &str) -> bool {
        let (plain, other) = (lines(plain), lines(other));
        let unsteady =
            plain.iter().zip(&other).enumerate().filter(|(_, (a, b))| a.shape != b.shape);
        let mut keys = Vec::from_iter(unsteady.map(|(line, _)| line_key(name, line)));
        for (first, places) in columns(&plain) {
            let differs = pairs(&places, [&plain, &other], false).iter().any(|([a, b], _)| a != b);
            keys.extend(differs.then(|| column_key(name, first)));
        }
        let is_steady = plain.len() == other.len() && keys.len() <= MOST_UNSTEADY;
        let noise = Noise { is_all_noise: true, ..Noise::default() };
        self.entries.extend(keys.into_iter().filter(|_| is_steady).map(|key| (key, noise.clone())));
        is_steady
    }

    /// Returns `found` with the text of `expected` in place of each number that is within its noise.
    /// Unless `has_floats`, that is done only for integers, since the case has a tolerance.
    pub(crate) fn forgive(
        &self,
        name: &str,
        expected: &str,
        found: &str,
        has_floats: bool,
    ) -> String {
        if expected == found {
            return found.to_owned();
        }
        let (old, new) = (lines(expected), lines(found));
        let mut forgiven = Vec::from_iter(new.iter().map(|line| vec![false; line.numbers.len()]));
        for (first, places) in columns(&old) {
            let noise = self.of(&column_key(name, first), false);
            let pairs = pairs(&places, [&old, &new], !noise.unordered.is_empty());
            // The host may have computed any of them, so they get the default for their type too.
            let types =
                pairs.iter().map(|([expected, _], _)| narrowest(expected).map(Number::size));
            let size =
                types.collect::<Option<Vec<usize>>>().and_then(|sizes| sizes.into_iter().max());
            let values = pairs.iter().map(|([expected, _], _)| value(expected));
            let default = size.map(|size| Number::Float(size as u8).default_tolerance(values));
            let mut exact = Budget::new(noise.parts.get(""), Default::default());
            let mut rounded = Budget::new(noise.parts.get(""), default.unwrap_or_default());
            // A float that is off by next to nothing can still round to the next last digit. This
            // many of the column's may do so.
            let chances = pairs
                .iter()
                .map(|([it, _], _)| (rounded.widest(value(it)) / unit(it).min(1.0)).min(1.0));
            let mut crossings =
                Some(chances.sum::<f64>()).filter(|&sum| sum >= 0.01).map_or(0.0, f64::ceil);
            for (numbers, [line, at]) in pairs {
                let ([distance, unit], size) = (gap(numbers), value(numbers[0]));
                forgiven[line][at] = match unit > 0.0 {
                    _ if noise.is_all_noise || numbers[0] == numbers[1] => true,
                    false => exact.admits(size, distance),
                    true if !has_floats || default.is_none() => false,
                    true if rounded.clone().admits(size, distance) => {
                        rounded.admits(size, distance)
                    }
                    true => {
                        crossings -= 1.0;
                        crossings >= 0.0 && rounded.admits(size, distance - 1.000_001 * unit)
                    }
                };
                // Padding is forgiven only where another number has changed it.
                forgiven[line][at] &= new[line].number(at) != old[line].number(at);
            }
        }
        let line = |(index, own): (usize, &Line<'_>)| {
            let Some(twin) = old.get(index) else { return own.text.to_owned() };
            // A binary file whose numbers vary is compared as data, and not by its hash.
            let file = index
                .checked_sub(1)
                .and_then(|it| old[it].text.strip_prefix("== ")?.strip_suffix(" =="));
            let is_data = file.is_some_and(|file| {
                (0..4).any(|part| self.entries.contains_key(&part_key(file, part)))
            });
            let size =
                |line: &'_ Line<'_>| line.text.split_once(", sha256:").map(|it| it.0.to_owned());
            if self.of(&line_key(name, index), false).is_all_noise
                || (is_data && size(twin).is_some() && size(twin) == size(own))
            {
                return twin.text.to_owned();
            }
            let mut text = own.text.to_owned();
            for at in (0..own.numbers.len()).rev().filter(|&at| forgiven[index][at]) {
                text.replace_range(own.numbers[at].clone(), &twin.text[twin.numbers[at].clone()]);
            }
            text
        };
        Vec::from_iter(new.iter().enumerate().map(line)).join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(noise: &CaseNoise, expected: &str, found: &str) -> bool {
        noise.forgive("t", expected, found, true) == expected
    }

    #[test]
    fn a_float_of_the_host_is_held_to_the_type_that_it_can_have_had() {
        for (expected, near, far) in [
            ("sum 1234.567871", "sum 1234.569092", "sum 1234.667871"),
            ("1343916.379344122", "1343916.379344123", "1343916.375000000"),
            ("%g 1 x", "%g 0.999999 x", "%g 2 x"),
            ("12.3457", "12.3456", "12.3447"),
        ] {
            let none = &CaseNoise::default();
            assert!(agree(none, expected, near) && !agree(none, expected, far), "{expected}");
        }
        let pi = "3.14159265358979323846264338327950288";
        for (expected, found) in
            [("v 1.2", "v 1.3"), ("10", "11"), (pi, &pi.replace("88", "89")), ("a 1.0", "a  1.0")]
        {
            assert!(!agree(&CaseNoise::default(), expected, found), "{expected}");
        }
    }

    #[test]
    fn a_zero_that_other_roundings_move_is_a_float() {
        let mut noise = CaseNoise::default();
        noise.measure_text("t", "v 0", &[(Variation::ALL[6], "v 3e-08".into())]);
        assert!(agree(&noise, "v 0", "v -2e-08") && !agree(&noise, "v 0", "v 0.001"));
    }

    #[test]
    fn each_figure_has_its_own_noise_and_a_list_may_have_any_order() {
        let mut noise = CaseNoise::default();
        let plain = "error  0.000120\nsteps 7\nitem 3\nitem 5";
        let others = [
            (Variation::ALL[0], "error  0.000120\nsteps 7\nitem 5\nitem 3".into()),
            (Variation::ALL[6], "error -0.000020\nsteps 7\nitem 3\nitem 5".into()),
        ];
        noise.measure_text("t", plain, &others);
        assert!(agree(&noise, plain, "error -0.000300\nsteps 7\nitem 5\nitem 3"));
        for (from, to) in [("0.000120", "0.100000"), ("7", "8"), ("5", "3")] {
            assert!(!agree(&noise, plain, &plain.replace(from, to)), "{to}");
        }
    }
}
