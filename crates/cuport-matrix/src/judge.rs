//! Turns what ran into verdicts.

use std::path::Path;

use serde::Serialize;

use crate::compare::{Tolerance, line_with_nan};
use crate::error::Error;
use crate::lane::{Cell, Lane};
use crate::process::{End, Output};
use crate::results::{NO_PTX, Outcome, Record, Results};
use crate::snapshot::{Snapshot, Snapshots, normalised};
use crate::spec::{Case, Fault, Working};
use crate::{fault, filter};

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
    /// What the removed lines are from, if it is a diff.
    #[serde(skip)]
    pub(crate) against: Option<String>,
}

impl Failure {
    pub(crate) fn new(reason: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { reason: reason.into(), detail: detail.into(), against: None }
    }

    fn differs(from: &str, diff: String) -> Self {
        let reason = format!("the output (+) differs from {from} (-)");
        Self { reason, detail: diff, against: Some(from.to_owned()) }
    }

    pub(crate) fn ended_badly(output: &Output, expected: &str) -> Self {
        let lines: Vec<&str> = output.stderr.lines().collect();
        let tail = lines[lines.len().saturating_sub(30)..].join("\n");
        Self::new(format!("the program {}; expected {expected}", output.end), tail)
    }
}

pub(crate) struct Judge<'a> {
    pub(crate) results: &'a Results,
    pub(crate) snapshots: &'a Snapshots,
    pub(crate) required: Required,
}

/// The cells that fail if they did not run.
#[derive(Debug, Clone, Copy, Default, clap::Args)]
pub(crate) struct Required {
    /// Fail a GPU cell that did not run
    #[arg(long = "require-gpu")]
    pub(crate) gpu: bool,
    /// Fail a port's cell that did not run because its kernels were built for the CPU alone
    #[arg(long = "require-ptx")]
    pub(crate) ptx: bool,
}

impl Judge<'_> {
    pub(crate) fn verdict(&self, cell: &Cell, case: &Case) -> Result<Verdict, Error> {
        let not_run = |reason: &str| {
            let flag = match () {
                () if self.required.gpu && cell.lane.needs_gpu() => "--require-gpu",
                () if self.required.ptx && reason.starts_with(NO_PTX) => "--require-ptx",
                () => return Verdict::NotRun(reason.to_owned()),
            };
            Verdict::Failed(Failure::new(format!("{flag}, but not run: {reason}"), ""))
        };
        let Some(record) = self.results.get(cell) else {
            let reason = "no results file has this cell; add its shard's, or leave it out with --sample, --lane or --shard";
            return Ok(Verdict::Failed(Failure::new(reason, "")));
        };
        let output = match &record.outcome {
            Outcome::NotRun(reason) => return Ok(not_run(reason)),
            Outcome::Ran(output) => output,
        };
        if record.arguments != case.arguments(cell.lane) {
            let reason = "the result is for other arguments than the case has now; run it again";
            return Ok(Verdict::Failed(Failure::new(reason, record.arguments.join(" "))));
        }
        let judged = match case {
            _ if !output.unsupported.is_empty() => {
                let reason = format!("the emulator does not support {}", output.unsupported[0]);
                Err(Failure::new(reason, "if the program is fine, give the case `gpu-only = true`"))
            }
            Case::Fault(fault) if cell.lane.is_emulated() => {
                self.found(record, output, fault)?.map(Some)
            }
            Case::Fault(Fault { port: Some(port), .. }) if !cell.lane.is_legacy() => {
                fault::in_port(output, port).map(Some)
            }
            Case::Working(case) => self.working(record, output, case)?.map(|()| None),
            Case::Fault(fault) => fault::on_gpu(output, &fault.gpu).map(Some),
        };
        Ok(judged.map_or_else(Verdict::Failed, Verdict::Passed))
    }

    /// The stated finding has to be the only one, and its wording has to match the snapshot.
    fn found(
        &self,
        record: &Record,
        output: &Output,
        fault: &Fault,
    ) -> Result<Result<String, Failure>, Error> {
        let finding = match fault::on_emulator(output, &record.cell.case, &fault.emu) {
            Ok(finding) => finding,
            Err(failure) => return Ok(Err(failure)),
        };
        let text = fault::described(finding);
        let verdict = against(
            Snapshot::read(&self.snapshots.path(&record.cell))?.as_ref(),
            Tolerance::default(),
            &text,
        );
        self.offer(record, &text, verdict.is_ok())?;
        Ok(verdict.map(|()| finding.kind.to_string()))
    }

    fn offer(&self, record: &Record, text: &str, matches: bool) -> Result<(), Error> {
        if matches {
            self.snapshots.withdraw(&record.cell);
            return Ok(());
        }
        self.snapshots.propose(record, text)
    }

    fn working(
        &self,
        record: &Record,
        output: &Output,
        case: &Working,
    ) -> Result<Result<(), Failure>, Error> {
        let text = match printed(output, case, record.cell.lane) {
            Ok(text) => text,
            Err(failure) => return Ok(Err(failure)),
        };
        let cell = &record.cell;
        let snapshot = Snapshot::read(&self.snapshots.path(cell))?;
        let against_snapshot = |text: &str| against(snapshot.as_ref(), case.tolerance, text);
        let legacy_text = |lane: Lane| {
            printed(self.results.get(&Cell { lane, ..cell.clone() })?.output()?, case, lane).ok()
        };
        let verdict = against_snapshot(&text);

        if cell.lane.is_legacy() {
            // The emulator proposes a snapshot only where no GPU has had a say.
            let gpu_has_spoken = legacy_text(Lane::LegacyGpu).is_some()
                || snapshot.as_ref().is_some_and(|snapshot| snapshot.is_from(Lane::LegacyGpu));
            if cell.lane.needs_gpu() || !gpu_has_spoken {
                self.offer(record, &text, verdict.is_ok())?;
            }
            return Ok(verdict);
        }
        for lane in [Lane::LegacyGpu, Lane::LegacyEmu] {
            let Some(legacy) = legacy_text(lane) else { continue };
            // Where only one of the two matches the snapshot, the other one takes the blame.
            if against_snapshot(&legacy).is_ok() == verdict.is_ok()
                && let Some(diff) = case.tolerance.difference(&legacy, &text)
            {
                return Ok(Err(Failure::differs(&lane.to_string(), diff)));
            }
        }
        Ok(verdict)
    }
}

fn against(snapshot: Option<&Snapshot>, tolerance: Tolerance, text: &str) -> Result<(), Failure> {
    let snapshot = snapshot
        .ok_or(Failure::new("there is no snapshot; a legacy lane proposes one for review", ""))?;
    match tolerance.difference(&snapshot.text, text) {
        Some(diff) => Err(Failure::differs("the snapshot", diff)),
        None => Ok(()),
    }
}

/// The output of a run that is fit to be compared, or to become a snapshot.
pub(crate) fn printed(output: &Output, case: &Working, lane: Lane) -> Result<String, Failure> {
    if let Some(finding) = output
        .findings
        .iter()
        .find(|finding| !(lane.is_legacy() && case.allow.contains(&finding.kind)))
    {
        return Err(Failure::new(
            format!("the emulator found `{}`", finding.kind),
            finding.render(false),
        ));
    }
    if output.end != End::Status(case.status.into()) {
        return Err(Failure::ended_badly(output, &format!("status {}", case.status)));
    }
    let mut text = filter::apply(&case.filters, &output.stdout);
    for name in case.stage(Path::new("")).outputs {
        let missing = || Failure::new(format!("the program did not write {}", name.display()), "");
        text += &format!("== {} ==\n", name.display());
        text += &filter::apply(&case.filters, output.files.get(&name).ok_or_else(missing)?);
    }
    let text = normalised(&text);
    match line_with_nan(&text) {
        Some(line) => Err(Failure::new("the output holds a NaN", line)),
        None if text.is_empty() => {
            Err(Failure::ended_badly(output, "some output, and there was none"))
        }
        None => Ok(text),
    }
}
