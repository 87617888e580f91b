//! The first case of a new sample, which is learnt from runs of its legacy program.

mod masks;
mod opened;
mod probes;
mod refusals;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use self::masks::Mask;
use self::probes::Probed;
use crate::error::Error;
use crate::execute::Executed;
use crate::judge::contents;
use crate::lane::{Cell, Lane};
use crate::measure::Measurement;
use crate::noise::CaseNoise;
use crate::outputs::OutputFile;
use crate::plan::{Job, Programs};
use crate::process::{End, Output};
use crate::report::Indented;
use crate::results::Outcome;
use crate::run::Machine;
use crate::snapshot::{self, Contents, Snapshot, Snapshots};
use crate::spec::{Case, PortCase, Sample};

/// Runs a new sample's legacy program, on the GPU if there is one and otherwise on the emulator.
pub struct FirstRun {
    machine: Machine,
    cell: Cell,
    programs: Programs,
}

/// The case and the snapshot that a new sample starts with.
#[derive(Debug)]
pub struct FirstCase {
    /// The text of the sample's `matrix.toml`.
    pub spec: String,
    /// The exit status that the case expects.
    pub status: u8,
    /// The path of the snapshot, relative to the workspace.
    pub path: PathBuf,
    /// The snapshot, or why the run is not fit to be one.
    pub snapshot: Result<String, String>,
    /// What the user should know of the case.
    pub remarks: Vec<String>,
}

impl FirstRun {
    /// Prepares to run `program`. The paths in the sample's cases are relative to `folder`.
    pub fn new(sample: &str, folder: &Path, program: &Path) -> Self {
        let machine = Machine::detect();
        let lane = if machine.gpu.is_some() { Lane::LegacyGpu } else { Lane::LegacyEmu };
        let programs =
            Programs { legacy: program.into(), folder: folder.into(), ..Programs::default() };
        Self { machine, cell: Cell { sample: sample.into(), case: String::new(), lane }, programs }
    }

    /// The only case of `spec`, and its job.
    fn plan(&self, spec: &str) -> Result<(Box<PortCase>, Job), Error> {
        let case = Sample::parse(&self.cell.sample, spec, &self.programs.folder)
            .map_err(Error)?
            .cases
            .remove(0);
        let job = Job::new(
            &Cell { case: case.name().into(), ..self.cell.clone() },
            &case,
            &self.programs,
        );
        match case {
            Case::PortCase(case) => Ok((case, job)),
            Case::Fault(_) => Err(Error("the first case cannot be a fault".into())),
        }
    }

    /// Runs the only case of `spec`, and returns the inputs that the program has read, by their paths
    /// in the case. Returns `None` if that list may be incomplete.
    pub fn watch(&self, spec: &str) -> Result<Option<BTreeSet<PathBuf>>, Error> {
        opened::inputs(&self.plan(spec)?.1, &self.programs.folder)
    }

    /// Runs the only case of `spec`, and completes the case with what the runs show: the exit
    /// status, the warnings to allow, and filters for the words that vary from run to run. The
    /// snapshot gets the noise.
    pub fn record(&self, mut spec: String) -> Result<FirstCase, Error> {
        let real = self.plan(&spec)?.1.execute()?;
        add_ending(&mut spec, &real.output);
        let (case, job) = self.plan(&spec)?;
        let (mut remarks, mut unstable, mut measurement) = (Vec::new(), None, None);
        if real.output.end == End::Status(job.status.into()) {
            let cell = Cell { lane: Lane::LegacyEmu, ..job.cell.clone() };
            measurement = Measurement::take(&Job { cell, ..job.clone() }, &case)?;
            let noise =
                measurement.as_ref().map_or(CaseNoise::assumed(), |it| it.of_data().clone());
            let Probed { masks, instability } = probes::run(&job, &real, &noise)?;
            spec += &masks::lines(&masks);
            spec.extend(instability.as_ref().map(|instability| instability.offer));
            remarks = masks.iter().map(Mask::remark).collect();
            unstable = instability.map(|instability| instability.reason);
        }
        let snapshot = self
            .snapshot(&spec, &real, measurement, &mut remarks)?
            .and_then(|text| unstable.map_or(Ok(text), Err));
        let path = Snapshots::new(snapshot::FOLDER.into()).path(&job.cell);
        Ok(FirstCase { spec, status: job.status, path, snapshot, remarks })
    }

    fn snapshot(
        &self,
        spec: &str,
        real: &Executed,
        measurement: Option<Measurement>,
        remarks: &mut Vec<String>,
    ) -> Result<Result<String, String>, Error> {
        let (case, job) = self.plan(spec)?;
        let noise = measurement.map(|measurement| measurement.finish(&case));
        let data = case.comparison(noise.clone()).alone(&real.brought, job.cell.lane);
        let voids = data.map_err(Error::at(&real.brought.folder))?.outcomes;
        remarks.extend(
            voids.iter().map(|it| {
                format!("In this case, {} {}. Choose other arguments.", it.label, it.line)
            }),
        );
        let names = Vec::from_iter(
            real.brought.files.iter().filter(|it| !it.is_named).take(5).map(OutputFile::name),
        );
        remarks.extend((!names.is_empty()).then(|| {
            format!(
                "The program also writes {}, which the port has to write too.",
                names.join(", ")
            )
        }));
        let record = self.machine.record(&job, Outcome::NotRun(String::new()));
        let snapshot = contents(&real.output, &case, job.cell.lane)
            .map(|contents| Snapshot::file(&record, &Contents { noise, ..contents }))
            .map_err(|failure| format!("{}\n{}", failure.reason, Indented(&failure.detail)));
        Ok(snapshot)
    }
}

/// Whether there is a sign that an error of CUDA's or of the emulator's has stopped the program.
fn was_stopped(output: &Output) -> bool {
    !output.unsupported.is_empty()
        || output.findings.iter().any(|finding| !finding.kind.is_warning())
        || ["CUDA error ", "data cannot be recorded"]
            .iter()
            .any(|words| output.stderr.contains(words))
}

/// Appends to `spec` an `allow` line for the run's warnings, and a `status` line if it is needed.
fn add_ending(spec: &mut String, output: &Output) {
    let warnings = output.findings.iter().filter(|finding| finding.kind.is_warning());
    let mut kinds: Vec<String> = warnings.map(|finding| finding.kind.to_string()).collect();
    kinds.sort();
    kinds.dedup();
    if !kinds.is_empty() {
        let _ = writeln!(
            spec,
            "# The emulator warns of these in the legacy program.\nallow = {kinds:?}"
        );
    }
    // Some old programs exit with 1 on success, so the status is taken as the expected one.
    if let (End::Status(status @ 1..), false) = (&output.end, was_stopped(output)) {
        let _ = writeln!(spec, "status = {status}");
    }
}
