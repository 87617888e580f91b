//! Turns what ran into verdicts.

use serde::Serialize;

use crate::compare::line_with_nan;
use crate::error::Error;
use crate::lane::{Cell, Lane};
use crate::process::{End, Output};
use crate::results::{Outcome, Record, Results};
use crate::snapshot::{Snapshot, Snapshots, normalised};
use crate::spec::{Case, OnGpu, Working};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    /// With what was seen, for a fault.
    Passed(Option<String>),
    Failed(Failure),
    NotRun(String),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Failure {
    pub(crate) reason: String,
    /// A diff, or the end of the program's stderr.
    pub(crate) detail: String,
}

impl Failure {
    fn new(reason: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { reason: reason.into(), detail: detail.into() }
    }

    fn ended_badly(output: &Output, expected: &str) -> Self {
        let lines: Vec<&str> = output.stderr.lines().collect();
        let tail = lines[lines.len().saturating_sub(30)..].join("\n");
        Self::new(format!("the program {}; expected {expected}", output.end), tail)
    }
}

pub(crate) struct Judge<'a> {
    pub(crate) results: &'a Results,
    pub(crate) snapshots: &'a Snapshots,
    pub(crate) require_gpu: bool,
}

impl Judge<'_> {
    pub(crate) fn verdict(&self, cell: &Cell, case: &Case) -> Result<Verdict, Error> {
        let not_run = |reason: &str| match self.require_gpu && cell.lane.needs_gpu() {
            true => {
                Verdict::Failed(Failure::new(format!("--require-gpu, but not run: {reason}"), ""))
            }
            false => Verdict::NotRun(reason.to_owned()),
        };
        let Some(record) = self.results.get(cell) else { return Ok(not_run("no result")) };
        let output = match &record.outcome {
            Outcome::NotRun(reason) => return Ok(not_run(reason)),
            Outcome::Ran(output) => output,
        };
        if record.arguments != case.arguments(cell.lane) {
            let reason = "the result is for other arguments than the case has now; run it again";
            return Ok(Verdict::Failed(Failure::new(reason, record.arguments.join(" "))));
        }
        let judged = match case {
            Case::Working(case) => self.working(record, output, case)?.map(|()| None),
            Case::Fault(fault) => on_gpu(output, &fault.gpu).map(Some),
        };
        Ok(judged.map_or_else(Verdict::Failed, Verdict::Passed))
    }

    fn working(
        &self,
        record: &Record,
        output: &Output,
        case: &Working,
    ) -> Result<Result<(), Failure>, Error> {
        let text = match printed(output, case) {
            Ok(text) => text,
            Err(failure) => return Ok(Err(failure)),
        };
        let cell = &record.cell;
        let snapshot = Snapshot::read(&self.snapshots.path(cell))?;
        let against_snapshot = |text: &str| match &snapshot {
            None => {
                Err(Failure::new("there is no snapshot; a legacy lane proposes one for review", ""))
            }
            Some(snapshot) => match case.tolerance.difference(&snapshot.text, text) {
                Some(diff) => {
                    Err(Failure::new("the output (+) differs from the snapshot (-)", diff))
                }
                None => Ok(()),
            },
        };
        let legacy_text =
            |lane: Lane| match &self.results.get(&Cell { lane, ..cell.clone() })?.outcome {
                Outcome::Ran(output) => printed(output, case).ok(),
                Outcome::NotRun(_) => None,
            };
        let verdict = against_snapshot(&text);

        if cell.lane.is_legacy() {
            // The emulator proposes a snapshot only where no GPU has had a say.
            let gpu_has_spoken = legacy_text(Lane::LegacyGpu).is_some()
                || snapshot.as_ref().is_some_and(|snapshot| snapshot.is_from(Lane::LegacyGpu));
            if cell.lane.needs_gpu() || !gpu_has_spoken {
                match verdict {
                    Ok(()) => self.snapshots.withdraw(cell),
                    Err(_) => self.snapshots.propose(record, &text)?,
                }
            }
            return Ok(verdict);
        }
        for lane in [Lane::LegacyGpu, Lane::LegacyEmu] {
            let Some(legacy) = legacy_text(lane) else { continue };
            // Where only one of the two matches the snapshot, the other one takes the blame.
            if against_snapshot(&legacy).is_ok() == verdict.is_ok()
                && let Some(diff) = case.tolerance.difference(&legacy, &text)
            {
                return Ok(Err(Failure::new(
                    format!("the output (+) differs from {lane} (-)"),
                    diff,
                )));
            }
        }
        Ok(verdict)
    }
}

/// The output of a run that is fit to be compared, or to become a snapshot.
fn printed(output: &Output, case: &Working) -> Result<String, Failure> {
    if output.end != End::Status(case.status.into()) {
        return Err(Failure::ended_badly(output, &format!("status {}", case.status)));
    }
    let text = normalised(&output.stdout);
    match line_with_nan(&text) {
        Some(line) => Err(Failure::new("the output holds a NaN", line)),
        None if text.is_empty() => {
            Err(Failure::ended_badly(output, "some output, and there was none"))
        }
        None => Ok(text),
    }
}

fn on_gpu(output: &Output, expected: &OnGpu) -> Result<String, Failure> {
    let reported = output
        .stderr
        .split_once("CUDA error ")
        .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    let (seen, label) = match expected {
        OnGpu::Error(code) => (
            matches!(output.end, End::Status(1..)) && reported == Some(*code),
            format!("error {code}"),
        ),
        OnGpu::Signal(signal) => (output.end == End::Signal(signal.clone()), signal.clone()),
        OnGpu::Undetected => (output.end == End::Status(0), "undetected".to_owned()),
    };
    if seen { Ok(label) } else { Err(Failure::ended_badly(output, &label)) }
}
