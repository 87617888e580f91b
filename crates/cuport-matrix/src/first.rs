//! The first case of a new sample, which is learnt from a run of its legacy program.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::judge::printed;
use crate::lane::{Cell, Lane};
use crate::plan::{Job, Programs};
use crate::process::End;
use crate::report::Indented;
use crate::run::Machine;
use crate::snapshot::{self, Snapshot, Snapshots};
use crate::spec::{Case, Sample};

/// What a new sample starts with.
#[derive(Debug)]
pub struct FirstCase {
    /// Its `matrix.toml`.
    pub spec: String,
    /// The exit status that it states.
    pub status: u8,
    /// The snapshot's place in a workspace.
    pub path: PathBuf,
    /// The snapshot, or why the run is not fit to be one.
    pub snapshot: Result<String, String>,
}

impl FirstCase {
    /// Runs `program` as the only case of `spec`, whose paths start at `folder`, on the GPU if there
    /// is one. The exit status and the warnings that it has are added to the case.
    pub fn record(
        sample: &str,
        mut spec: String,
        folder: &Path,
        program: &Path,
    ) -> Result<Self, Error> {
        let parse =
            |spec: &str| match Sample::parse(sample, spec, folder).map_err(Error)?.cases.pop() {
                Some(Case::Working(case)) => Ok(case),
                _ => Err(Error("the first case cannot be a fault".into())),
            };
        let (case, machine) = (Case::Working(parse(&spec)?), Machine::detect());
        let lane = if machine.gpu.is_some() { Lane::LegacyGpu } else { Lane::LegacyEmu };
        let cell = Cell { sample: sample.into(), case: case.name().into(), lane };
        let programs =
            Programs { legacy: program.into(), folder: folder.into(), ..Programs::default() };
        let record = machine.record(&Job::new(&cell, &case, &programs))?;
        let output = record.output().cloned().unwrap_or_default();

        let mut kinds: Vec<String> = output
            .findings
            .iter()
            .filter(|finding| finding.kind.is_warning())
            .map(|finding| finding.kind.to_string())
            .collect();
        kinds.sort();
        kinds.dedup();
        if !kinds.is_empty() {
            let _ = writeln!(
                spec,
                "# The emulator warns of these in the legacy program.\nallow = {kinds:?}"
            );
        }
        // Some old programs end with 1 when all went well.
        let was_stopped = !output.unsupported.is_empty()
            || output.findings.iter().any(|finding| !finding.kind.is_warning());
        if let (End::Status(status @ 1..), false) =
            (&output.end, was_stopped || output.stderr.contains("CUDA error "))
        {
            let _ = writeln!(spec, "status = {status}");
        }
        let case = parse(&spec)?;
        let snapshot = printed(&output, &case, lane)
            .map(|text| Snapshot::file(&record, &text))
            .map_err(|failure| format!("{}\n{}", failure.reason, Indented(&failure.detail)));
        Ok(Self {
            spec,
            status: case.status,
            path: Snapshots::new(snapshot::FOLDER.into()).path(&cell),
            snapshot,
        })
    }
}
