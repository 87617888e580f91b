//! Turns the results of runs into verdicts.

mod working;

use std::collections::BTreeMap;

use serde::Serialize;

pub(crate) use self::working::contents;
use crate::data::Comparison;
use crate::error::Error;
use crate::failure::Failure;
use crate::fault;
use crate::lane::Cell;
use crate::noise::CaseNoise;
use crate::process::Output;
use crate::results::{NO_PTX, Outcome, Record, Results};
use crate::snapshot::{Contents, Snapshots};
use crate::spec::{Case, Fault};

/// The note on a cell that has passed, but whose data could only be compared with the snapshot's
/// summary, because no legacy program ran.
pub(crate) const BY_SUMMARY: &str = "by summary";

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    /// The cell has passed. The note says how a fault showed itself, or is `BY_SUMMARY`.
    Passed(Option<String>),
    Failed(Failure),
    NotRun(String),
}

pub(crate) struct Judge<'a> {
    pub(crate) results: &'a Results,
    pub(crate) snapshots: &'a Snapshots,
    pub(crate) required: Required,
    /// The noise that this run has measured, by sample and case. It replaces that of the snapshot.
    pub(crate) measured: &'a BTreeMap<[String; 2], CaseNoise>,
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
    /// Judges one cell. For a stored result, `digest` is the case's present `Job::digest`, and a
    /// result that was made with another digest fails as stale.
    pub(crate) fn verdict(
        &self,
        cell: &Cell,
        case: &Case,
        digest: Option<&str>,
    ) -> Result<Verdict, Error> {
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
        // A result that lacks the data which its case compares is not stale, but "not run".
        let lacks_data =
            output.data.is_none() && matches!(case, Case::PortCase(it) if it.compares_data());
        if record
            .digest
            .as_deref()
            .zip(digest)
            .is_some_and(|(then, now)| then != now && !lacks_data)
        {
            let reason = "the case's stdin, inputs, clock or comparison of data has changed since this result; run it again";
            return Ok(Verdict::Failed(Failure::new(reason, "")));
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
            Case::PortCase(case) => {
                return Ok(match self.working(record, output, case)? {
                    Verdict::NotRun(reason) if output.data.is_none() => not_run(&reason),
                    verdict => verdict,
                });
            }
            Case::Fault(fault) => fault::on_gpu(output, &fault.gpu).map(Some),
        };
        Ok(judged.map_or_else(Verdict::Failed, Verdict::Passed))
    }

    /// Judges a fault on the emulator. The stated finding has to be the only one, and its wording
    /// has to match the snapshot, except for the advice, which a later release may word better.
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
        let own = Contents { text: fault::described(finding), data: None, noise: None };
        let facts = |text: &str| text.split("\nhelp: ").next().unwrap_or_default().to_owned();
        let mut stored = self.snapshots.read(&record.cell);
        stored.iter_mut().for_each(|it| it.contents.text = facts(&it.contents.text));
        let verdict = working::against(&stored, &Comparison::default(), &facts(&own.text));
        self.offer(record, &own, verdict.is_ok())?;
        Ok(verdict.map(|()| finding.kind.to_string()))
    }

    fn offer(&self, record: &Record, contents: &Contents, matches: bool) -> Result<(), Error> {
        if matches {
            self.snapshots.withdraw(&record.cell);
            return Ok(());
        }
        self.snapshots.propose(record, contents)
    }
}
