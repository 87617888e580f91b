//! Finds out what a program's output depends on. A probe is a further run of the program under a
//! fake clock, and perhaps in disguise: with another device name and other device addresses.

use std::fs;
use std::sync::LazyLock;

use cuport_data::{Clock, Criteria, OTHER_DEVICE, Summary, Tolerance};
use rayon::prelude::*;
use regex::Regex;

use super::masks::{self, Mask, Seen};
use crate::bytes::harmless;
use crate::clocks::{QUICK, SLOW};
use crate::compare::difference;
use crate::error::Error;
use crate::execute::Executed;
use crate::noise::{CaseNoise, data_key};
use crate::plan::Job;
use crate::run::Machine;

/// Matches the ways in which a program may print the first start time: its year, a time of day, or seconds
/// since 1970.
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b2009\b|\b[0-9]{1,2}:[0-9]{2}:[0-9]{2}\b|\b123456789[0-9]")
        .expect("a valid pattern")
});
/// Matches a printed time, whose unit may follow with no space.
static DECIMAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"-?[0-9]+(\.[0-9]+)?[eE][-+]?[0-9]+|-?[0-9]+\.[0-9]+").expect("a valid pattern")
});
/// Matches a pointer. Host addresses change from run to run even when nothing else does.
static POINTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(0x[0-9a-fA-F]{6,16}|[57][0-9a-f]{11})\b").expect("a valid pattern")
});

const OFFER: &str = "# The results depend on the clock. This tells both programs the same time.\n# clock = 1234567890\n";

/// Strings in an executable that point to a source of randomness, each with its wording for a
/// message.
const CHANCES: [(&str, &str); 5] = [
    ("/dev/urandom", "reads /dev/urandom"),
    ("/dev/random", "reads /dev/random"),
    ("random_device", "uses std::random_device"),
    ("getrandom", "calls getrandom"),
    ("getpid", "calls getpid"),
];

pub(super) struct Probed {
    pub(super) masks: Vec<Mask>,
    pub(super) instability: Option<Instability>,
}

/// Why a program cannot have a snapshot until its case or its source is changed.
pub(super) struct Instability {
    pub(super) reason: String,
    /// Commented-out lines for the case, which would solve the problem. It may be empty.
    pub(super) offer: &'static str,
}

fn probe(job: &Job, clock: Clock, is_disguised: bool) -> Result<Executed, Error> {
    let mut job = job.clone();
    (job.settings.clock, job.settings.is_disguised) = (Some(clock), is_disguised);
    job.execute()
}

/// Describes the first difference between two runs, in how they ended or in their data.
fn data_change(a: &Executed, b: &Executed, noise: &CaseNoise) -> Option<String> {
    let [a_lines, b_lines] = [a, b].map(|run| run.output.data.clone().unwrap_or_default().summary);
    let line = (0..).zip(a_lines.iter().zip(&b_lines)).find_map(|(index, (a, b))| {
        let standard = Criteria { tolerance: None, noise: Some(noise.of(&data_key(index), false)) };
        (!Summary::lines_agree(a, b, standard)).then_some((a, b))
    });
    match line {
        _ if a.output.end != b.output.end => {
            Some(format!("one run {}, and another {}", a.output.end, b.output.end))
        }
        Some((line, _)) => {
            Some(format!("the data of {} changes", line.split(": ").next().unwrap_or_default()))
        }
        None => (a_lines.len() != b_lines.len()).then(|| "its transfers change".into()),
    }
}

fn shown(versions: &[String]) -> String {
    let mut versions = Vec::from_iter(
        versions
            .iter()
            .map(|line| format!("`{}`", console::truncate_str(&harmless(line), 80, "..."))),
    );
    versions.dedup();
    format!("one run printed {}", versions[..versions.len().min(2)].join(", and another "))
}

/// As `data_change`, but also compares the text of the runs. Pointers are ignored, and so are the
/// lines for which `excused` is true, which is given a line's index and its two forms.
fn change(
    a: &Executed,
    b: &Executed,
    (tolerance, noise): (Tolerance, &CaseNoise),
    excused: impl Fn(usize, [&str; 2]) -> bool,
) -> Option<String> {
    let texts = [a, b].map(|run| POINTER.replace_all(&masks::text(&run.output), "0x").into_owned());
    let [a_lines, b_lines] = texts.each_ref().map(|text| Vec::from_iter(text.lines()));
    let line = a_lines.iter().zip(&b_lines).enumerate().find(|&(index, (a, b))| {
        a != b && !excused(index, [a, b]) && difference(tolerance, a, b).is_some()
    });
    let text = line.map(|(_, (&a, &b))| shown(&[a.into(), b.into()]));
    data_change(a, b, noise)
        .or(text)
        .or((a_lines.len() != b_lines.len()).then(|| "its number of lines changes".into()))
}

/// Whether a line differs between two dates only as a duration does that is rounded along with the
/// date: by next to nothing, beside its change under the `slow` clock.
fn is_duration([first, second]: [&str; 2], slow: &str) -> bool {
    let [first, second, slow] = [first, second, slow].map(|line| {
        let numbers = DECIMAL.find_iter(line).filter_map(|number| number.as_str().parse().ok());
        (DECIMAL.replace_all(line, "").replace(' ', ""), numbers.collect::<Vec<f64>>())
    });
    let mut numbers = first.1.iter().zip(&second.1).zip(&slow.1);
    (&first.0, first.1.len(), second.1.len()) == (&second.0, slow.1.len(), slow.1.len())
        && numbers.all(|((a, b), slow)| (a - b).abs() <= 0.1 * (slow - b).abs())
}

fn by_chance(job: &Job, change: String) -> Instability {
    let program = String::from_utf8_lossy(&fs::read(&job.program).unwrap_or_default()).into_owned();
    // Only the part of the executable before its debug information is searched. That part has the
    // imports, whereas the debug information names many things that the program never uses.
    let used = program
        .split(".debug_")
        .next()
        .unwrap_or_default()
        .split("GCC: (")
        .next()
        .unwrap_or_default();
    let causes = Vec::from_iter(
        CHANCES.iter().filter(|(sign, _)| used.contains(sign)).map(|&(_, cause)| cause),
    );
    let cause = match causes.is_empty() {
        true => "it may have a race, or read memory that nothing wrote".into(),
        false => format!("it {}", causes.join(" and ")),
    };
    let reason = format!(
        "the program does not repeat, even with the same clock: {change}.\nThe likely cause is that {cause}. Give it a fixed seed, or give the case a filter if that line is no result."
    );
    Instability { reason, offer: "" }
}

pub(super) fn run(job: &Job, real: &Executed, noise: &CaseNoise) -> Result<Probed, Error> {
    let all = |probes: &[(Clock, bool)]| -> Result<Vec<Executed>, Error> {
        probes.par_iter().map(|&(clock, is_disguised)| probe(job, clock, is_disguised)).collect()
    };
    // On a GPU, the order of atomics changes the last digits from run to run.
    let tolerance = Tolerance::new(0.0, if job.cell.lane.needs_gpu() { 1e-5 } else { 0.0 });
    let first = all(&[(QUICK[0], false), (SLOW, true)])?;
    let (quick, disguised) = (&first[0], &first[1]);
    let device = Machine::detect().gpu.unwrap_or("cuport emulator".into());
    let seen = |runs: &[(&Executed, bool)]| {
        let seen = |&(run, is_disguised): &(&Executed, bool)| Seen {
            text: masks::text(&run.output),
            device: if is_disguised { OTHER_DEVICE } else { &device },
        };
        masks::find(&Vec::from_iter(runs.iter().map(seen)), tolerance)
    };
    let data = first.iter().find_map(|run| data_change(real, run, noise));
    let found = seen(&[(real, false), (quick, false), (disguised, true)]);
    if data.is_none() && found.as_ref().is_ok_and(Vec::is_empty) {
        return Ok(Probed { masks: Vec::new(), instability: None });
    }

    // Something varies. It may be masked only if neither chance nor the date is the cause, so one
    // more probe repeats the first exactly, and another changes only the date.
    let more = all(&[(QUICK[0], false), (QUICK[1], false)])?;
    if let Some(change) = change(quick, &more[0], (tolerance, noise), |_, _| false) {
        return Ok(Probed { masks: Vec::new(), instability: Some(by_chance(job, change)) });
    }
    let slow = masks::text(&disguised.output);
    let slow = Vec::from_iter(slow.lines());
    let is_time = |index: usize, lines: [&str; 2]| {
        DATE.is_match(lines[0]) || slow.get(index).is_some_and(|slow| is_duration(lines, slow))
    };
    if let Some(change) = change(quick, &more[1], (tolerance, noise), is_time) {
        let reason = format!(
            "the program does not repeat, because its results depend on the clock, as with srand(time(0)): {change}.\n\
             To fix the clock for it and for the port, take the `#` from `clock = 1234567890` in the case."
        );
        // These two probes share a date, so the masks hide only what would still vary with `clock`
        // set.
        let masks = seen(&[(&more[1], false), (disguised, true)]).unwrap_or_default();
        return Ok(Probed { masks, instability: Some(Instability { reason, offer: OFFER }) });
    }
    let reason = match (data, found) {
        (None, Ok(masks)) => return Ok(Probed { masks, instability: None }),
        (Some(change), _) => {
            format!("{change}.\nIf that is no result, leave it out with `data-skip`.")
        }
        (None, Err(versions)) => {
            format!("{}.\nNo filter was found that masks only that; write one.", shown(&versions))
        }
    };
    let reason = format!(
        "the program does not repeat on a device with another speed, name or addresses: {reason}"
    );
    Ok(Probed { masks: Vec::new(), instability: Some(Instability { reason, offer: "" }) })
}

#[cfg(test)]
mod tests {
    use super::is_duration;

    #[test]
    fn a_duration_is_known_with_its_unit_attached() {
        assert!(is_duration(["took 0.008007s", "took 0.008009s"], "took 58.765424s"));
        assert!(!is_duration(["drew 0.25s", "drew 0.75s"], "drew 0.75s"));
    }
}
