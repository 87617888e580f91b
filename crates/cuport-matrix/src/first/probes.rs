//! Finds out what a program's output depends on. A probe is a further run of the program under a
//! fake clock, and perhaps in disguise: with another device name and other device addresses.

use std::fs;
use std::sync::LazyLock;

use cuport_data::{Clock, OTHER_DEVICE, Summary, Tolerance};
use rayon::prelude::*;
use regex::Regex;

use super::masks::{self, Mask, Seen};
use super::tolerance;
use crate::bytes::harmless;
use crate::compare::difference;
use crate::error::Error;
use crate::execute::Executed;
use crate::plan::Job;
use crate::run::Machine;

/// Two start times, in microseconds since 1970. They differ in each field of a date, in any time
/// zone.
const STARTS: [u64; 2] = [1_234_567_890_123_456, 1_339_417_025_654_321];
/// The microseconds from one reading of a fake clock to the next. `SLOW` is long enough to show in
/// a program that counts whole seconds.
const QUICK: u64 = 1_001;
const SLOW: u64 = 7_345_678;

/// Matches the ways in which a program may print `STARTS[0]`: its year, a time of day, or seconds
/// since 1970.
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b2009\b|\b[0-9]{1,2}:[0-9]{2}:[0-9]{2}\b|\b123456789[0-9]")
        .expect("a valid pattern")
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

fn probe(job: &Job, start: u64, step: u64, is_disguised: bool) -> Result<Executed, Error> {
    let mut job = job.clone();
    (job.settings.clock, job.settings.is_disguised) =
        (Some(Clock { start, step, is_total: true }), is_disguised);
    job.execute()
}

/// Describes the first difference between two runs, in how they ended or in their data.
fn data_change(a: &Executed, b: &Executed, tolerance: Tolerance) -> Option<String> {
    let [a_lines, b_lines] =
        [a, b].map(|run| Vec::from_iter(run.summaries.iter().map(Summary::to_string)));
    let line = a_lines.iter().zip(&b_lines).find(|(a, b)| !Summary::lines_agree(a, b, tolerance));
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
/// lines of `a` for which `excused` is true.
fn change(
    a: &Executed,
    b: &Executed,
    tolerance: Tolerance,
    excused: impl Fn(&str) -> bool,
) -> Option<String> {
    let texts = [a, b].map(|run| POINTER.replace_all(&masks::text(&run.output), "0x").into_owned());
    let [a_lines, b_lines] = texts.each_ref().map(|text| Vec::from_iter(text.lines()));
    let line = a_lines
        .iter()
        .zip(&b_lines)
        .find(|(a, b)| a != b && !excused(a) && difference(tolerance, a, b).is_some());
    let text = line.map(|(&a, &b)| shown(&[a.into(), b.into()]));
    data_change(a, b, tolerance)
        .or(text)
        .or((a_lines.len() != b_lines.len()).then(|| "its number of lines changes".into()))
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

pub(super) fn run(job: &Job, real: &Executed) -> Result<Probed, Error> {
    let all = |probes: &[(u64, u64, bool)]| -> Result<Vec<Executed>, Error> {
        probes
            .par_iter()
            .map(|&(start, step, is_disguised)| probe(job, start, step, is_disguised))
            .collect()
    };
    let (first, tolerance) = (
        all(&[(STARTS[0], QUICK, false), (STARTS[1], SLOW, true)])?,
        tolerance::derived(real, &[]),
    );
    let (quick, disguised) = (&first[0], &first[1]);
    let device = Machine::detect().gpu.unwrap_or("cuport emulator".into());
    let seen = |runs: &[(&Executed, bool)]| {
        let seen = |&(run, is_disguised): &(&Executed, bool)| Seen {
            text: masks::text(&run.output),
            device: if is_disguised { OTHER_DEVICE } else { &device },
        };
        masks::find(&Vec::from_iter(runs.iter().map(seen)), tolerance)
    };
    let data = first.iter().find_map(|run| data_change(real, run, tolerance));
    let found = seen(&[(real, false), (quick, false), (disguised, true)]);
    if data.is_none() && found.as_ref().is_ok_and(Vec::is_empty) {
        return Ok(Probed { masks: Vec::new(), instability: None });
    }

    // Something varies. It may be masked only if neither chance nor the date is the cause, so one
    // more probe repeats the first exactly, and another changes only the date.
    let more = all(&[(STARTS[0], QUICK, false), (STARTS[1], QUICK, false)])?;
    if let Some(change) = change(quick, &more[0], tolerance, |_| false) {
        return Ok(Probed { masks: Vec::new(), instability: Some(by_chance(job, change)) });
    }
    if let Some(change) = change(quick, &more[1], tolerance, |line| DATE.is_match(line)) {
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
