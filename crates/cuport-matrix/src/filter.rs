//! Takes what differs from run to run out of an output, before it is compared.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

const NUMBER: &str = r"[-+]?(?:[0-9]+\.?[0-9]*(?:e[-+]?[0-9]+)?|inf|nan)";
/// Matches the unit of a time or of a rate.
const UNIT: &str = r"(?:[mun]?s|[mu]?sec(?:ond)?s?|(?:milli|micro)seconds?|cycles|[a-z]*flops|fps|[a-z]{2,}(?:/| per )s(?:ec(?:ond)?)?)";
const LABEL: &str = r"(?:time|elapsed|took|speed-?up|throughput|bandwidth|per second|[a-z]*flops)";

static TIMINGS: LazyLock<[Rule; 2]> = LazyLock::new(|| {
    // The padding before a number is replaced too, because it depends on the number's width.
    let before_unit = format!(r"(?i-u)(^|[\s:=(\[,])[ \t]*{NUMBER}([ \t]*\(?{UNIT}\b)");
    let after_label = format!(r"(?i-u)(\b{LABEL}(?: ?[(\[]{UNIT}[)\]])?[ \t]*[:=]?)[ \t]*{NUMBER}");
    [Rule::known(&before_unit, "$1[time]$2"), Rule::known(&after_label, "$1 [time]")]
});
static ADDRESSES: LazyLock<[Rule; 1]> =
    LazyLock::new(|| [Rule::known(r"\b0x[0-9a-fA-F]{9,12}\b", "[address]")]);
static DEVICES: LazyLock<[Rule; 1]> = LazyLock::new(|| {
    [Rule::known(
        r"cuport emulator|\b(?:NVIDIA|Tesla|Quadro|GeForce)(?: (?:[A-Z][\w-]*|[0-9][\w-]*))* [A-Z]*[0-9][\w-]*(?: [A-Z0-9][\w-]*)*",
        "[device]",
    )]
});

/// An entry of a case's `filters`.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct Filter(Vec<Rule>);

/// A bundle stores each rule as a filter of its own, in the form that `matrix.toml` has.
impl Serialize for Filter {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries = self.0.iter().flat_map(|rule| {
            [("pattern", rule.pattern.as_str()), ("replacement", &rule.replacement)]
        });
        serializer.collect_map(entries)
    }
}

impl Filter {
    /// A filter for each of its rules.
    pub(crate) fn split(&self) -> impl Iterator<Item = Self> {
        self.0.iter().map(|rule| Self(vec![rule.clone()]))
    }
}

#[derive(Debug, Clone)]
struct Rule {
    pattern: Regex,
    replacement: String,
}

impl Rule {
    fn known(pattern: &str, replacement: &str) -> Self {
        Self {
            pattern: Regex::new(pattern).expect("a valid pattern"),
            replacement: replacement.into(),
        }
    }
}

impl TryFrom<toml::Value> for Filter {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Own {
            pattern: String,
            replacement: String,
        }
        Ok(Self(match value.as_str() {
            Some("timings") => TIMINGS.to_vec(),
            Some("addresses") => ADDRESSES.to_vec(),
            Some("devices") => DEVICES.to_vec(),
            _ => {
                let Own { pattern, replacement } = value.try_into().map_err(|_| {
                    r#"a filter is "timings", "addresses", "devices" or { pattern = '...', replacement = '...' }"#
                })?;
                vec![Rule {
                    pattern: Regex::new(&pattern).map_err(|error| error.to_string())?,
                    replacement,
                }]
            }
        }))
    }
}

/// Applies the filters in their order, to each line by itself.
pub(crate) fn apply(filters: &[Filter], text: &str) -> String {
    let rules = filters.iter().flat_map(|filter| &filter.0);
    let line = |line: &str| {
        rules.clone().fold(line.to_owned(), |line, rule| {
            rule.pattern.replace_all(&line, &rule.replacement).into_owned()
        }) + "\n"
    };
    text.lines().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filtered(text: &str) -> String {
        let filters = ["timings", "addresses", "devices"]
            .map(|name| toml::Value::from(name).try_into().unwrap());
        apply(&filters, text).trim_end().to_owned()
    }

    #[test]
    fn what_varies_is_taken_out() {
        for [first, second] in [
            ["Processing time: 0.512000 (ms)", "Processing time: 12 (ms)"],
            ["GPU:   9.50 msec,  1.2e3 GB/s", "GPU: 119.25 msec, inf GB/s"],
            ["Time = 77, 3 Mops/sec", "Time = 1021, 0.4 Mops/sec"],
            ["elapsed (s) 1.5; speedup: 3.1x", "elapsed (s) 11.25; speedup: 0.1x"],
            ["at 0x7f3a5c000000", "at 0x200000400"],
            [
                "Device 0: \"NVIDIA H100 80GB HBM3\" is used",
                "Device 0: \"cuport emulator\" is used",
            ],
            ["on Tesla T4, sum 3", "on NVIDIA GeForce RTX 4090 Ti, sum 3"],
        ] {
            assert_eq!(filtered(first), filtered(second));
        }
    }

    #[test]
    fn a_pattern_may_ignore_case() {
        let filter = toml::toml! { pattern = "(?i)seed [0-9]+" replacement = "seed" };
        assert_eq!(apply(&[filter.try_into().unwrap()], "SEED 12").trim_end(), "seed");
    }

    #[test]
    fn results_stay() {
        for text in [
            "sum 3.5 steps 12",
            "hash 0xdeadbeef",
            "3 samples, 4 sums",
            "timestep 0.01",
            "by NVIDIA Corporation",
            "a[3]=2.5",
            "3 times 4 is 12",
            "v = 3.5 m/s",
        ] {
            assert_eq!(filtered(text), text);
        }
    }
}
