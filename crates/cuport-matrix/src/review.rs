//! Accepts or rejects proposed snapshots.

use std::fs;
use std::io::{self, BufRead, Write};
use std::path::Path;
use std::process::ExitCode;

use cuport_data::Tolerance;

use crate::bytes::harmless;
use crate::compare::difference;
use crate::error::Error;
use crate::project::Project;
use crate::report::Indented;
use crate::snapshot::{Snapshot, SnapshotError, Snapshots};

/// Review the snapshots that the matrix has proposed
#[derive(Debug, Default, clap::Args)]
pub struct Review {
    /// Accept them all without asking
    #[arg(long, conflicts_with = "reject")]
    accept: bool,
    /// Reject them all without asking
    #[arg(long)]
    reject: bool,
}

impl Review {
    /// Runs the command.
    pub fn run(&self) -> Result<ExitCode, Error> {
        self.review(&Project::open()?.snapshots, &mut io::stdin().lock(), &mut io::stdout())?;
        Ok(ExitCode::SUCCESS)
    }

    pub(crate) fn review(
        &self,
        snapshots: &Snapshots,
        answers: &mut dyn BufRead,
        out: &mut dyn Write,
    ) -> Result<(), Error> {
        let terminal = Error::at(Path::new("the terminal"));
        let (mut accepted, mut rejected) = (0, 0);
        let pending = snapshots.pending();
        for proposal in &pending {
            let current = proposal.with_extension("");
            let decision = match Snapshot::read(proposal) {
                Ok(new) => {
                    let old =
                        Snapshot::read(&current).map(|old| old.contents.body()).unwrap_or_default();
                    let diff = difference(Tolerance::default(), &old, &new.contents.body())
                        .unwrap_or_default();
                    let description = harmless(&new.description);
                    write!(out, "{} ({description})\n{}", current.display(), Indented(&diff))
                        .map_err(&terminal)?;
                    self.decide(answers, out).map_err(&terminal)?
                }
                Err(SnapshotError::Damaged(_, cause) | SnapshotError::Later(_, cause)) => {
                    writeln!(
                        out,
                        "{} is damaged, and can only be rejected: {}",
                        proposal.display(),
                        harmless(&cause)
                    )
                    .map_err(&terminal)?;
                    self.decide(answers, out).map_err(&terminal)?.filter(|accepts| !accepts)
                }
                Err(SnapshotError::Missing) => None,
            };
            match decision {
                Some(true) => {
                    fs::rename(proposal, &current).map_err(Error::at(&current))?;
                    accepted += 1;
                }
                Some(false) => {
                    fs::remove_file(proposal).map_err(Error::at(proposal))?;
                    rejected += 1;
                }
                None => {}
            }
        }
        let left = pending.len() - accepted - rejected;
        writeln!(out, "{accepted} accepted, {rejected} rejected, {left} left to review")
            .map_err(&terminal)
    }

    /// Asks whether to accept a proposal. Returns `None` to skip it, as also at the end of the
    /// input.
    fn decide(&self, answers: &mut dyn BufRead, out: &mut dyn Write) -> io::Result<Option<bool>> {
        if self.accept || self.reject {
            return Ok(Some(self.accept));
        }
        loop {
            write!(out, "[a]ccept, [r]eject or [s]kip? ")?;
            out.flush()?;
            let mut answer = String::new();
            if answers.read_line(&mut answer)? == 0 {
                return writeln!(out).map(|()| None);
            }
            match answer.trim().to_lowercase().as_str() {
                "a" | "accept" => return Ok(Some(true)),
                "r" | "reject" => return Ok(Some(false)),
                "s" | "skip" => return Ok(None),
                _ => {}
            }
        }
    }
}
