//! The cases of a project, as `cuport replay` runs them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cuport_data::Tolerance;

use crate::error::Error;
use crate::lane::{Cell, Lane};
use crate::plan::{Job, Programs, Selection};
use crate::process::End;
use crate::project::Project;
use crate::spec::{Case, Sample};

/// The factor on a case's time limit. A replay also runs the port's kernels, and after a difference
/// it runs both kernels again.
const MORE_TIME: f64 = 4.0;

/// A sample that has been built.
pub struct Subject {
    /// The name of the sample's package.
    pub name: String,
    /// The package's folder.
    pub folder: PathBuf,
    /// The `OUT_DIR` of the sample's build script.
    pub out: PathBuf,
    /// The library that runs its kernels on the CPU, if that compiles.
    pub native: Option<PathBuf>,
    /// The port's name for each legacy kernel that it has renamed.
    pub renamed: BTreeMap<String, String>,
    /// The chosen cases that the emulator can run.
    pub trials: Vec<Trial>,
}

/// One run of a legacy program on the emulator.
pub struct Trial {
    job: Job,
    /// The findings that the case expects.
    allowed: Vec<cuport_finding::FindingKind>,
    /// The tolerance of the case.
    pub tolerance: Option<Tolerance>,
}

impl Subject {
    /// Builds the samples that have these names and these cases. An empty list stands for all,
    /// except that within a sample's folder it stands for that sample.
    pub fn built(samples: &[String], cases: &[String]) -> Result<Vec<Self>, Error> {
        let project = Project::open()?;
        let own = project.current_sample().filter(|_| samples.is_empty()).map(|it| [it.to_owned()]);
        let samples = own.as_ref().map_or(samples, |own| own);
        let cells = Selection::of(samples, cases, Lane::LegacyEmu).cells(&project.samples)?;
        let programs = project.programs(&cells, true)?;
        let subject = |sample: &Sample| {
            let own = cells.iter().filter(|(cell, _)| cell.sample == sample.name);
            Some(Self {
                name: sample.name.clone(),
                folder: sample.folder.clone(),
                out: programs.get(&*sample.name)?.rustc.out_dir.clone(),
                native: project.native_kernels(&sample.name),
                renamed: sample.renamed.clone(),
                trials: own.filter_map(|(cell, case)| Trial::new(cell, case)).collect(),
            })
        };
        Ok(project.samples.iter().filter_map(subject).collect())
    }
}

impl Trial {
    fn new(cell: &Cell, case: &Case) -> Option<Self> {
        let Case::PortCase(working) = case else { return None };
        let job = Job::new(cell, case, &Programs::default());
        let allowed = working.allowed(cell.lane).1.into();
        (!job.gpu_only).then_some(Self { job, allowed, tolerance: working.tolerance })
    }

    /// The trials for `spec`, the text of a `matrix.toml` that has not been written yet. The paths
    /// in it are relative to `folder`.
    pub fn of_spec(sample: &str, spec: &str, folder: &Path) -> Result<Vec<Self>, Error> {
        let cell = |case: &Case| Cell {
            sample: sample.into(),
            case: case.name().into(),
            lane: Lane::LegacyEmu,
        };
        let cases = Sample::parse(sample, spec, folder).map_err(Error)?.cases;
        Ok(cases.iter().filter_map(|case| Self::new(&cell(case), case)).collect())
    }

    /// The name of the case.
    pub fn name(&self) -> &str {
        &self.job.cell.case
    }

    /// Runs `program` with the replay plan in `folder`. Returns `None` if the program ends as the
    /// case expects, and otherwise a description of what went wrong.
    pub fn run(&self, program: &Path, folder: &Path) -> Result<Option<String>, Error> {
        let mut job =
            Job { program: program.into(), replay: Some(folder.into()), ..self.job.clone() };
        job.timeout_seconds *= MORE_TIME;
        job.comparison.iter_mut().for_each(|comparison| comparison.transfers = false);
        job.stage.outputs.clear();
        let output = job.execute()?.output;
        let mut errors = output
            .findings
            .iter()
            .filter(|found| !found.kind.is_warning() && !self.allowed.contains(&found.kind));
        Ok(match (errors.next(), output.unsupported.first(), &output.end) {
            (Some(error), ..) => Some(format!("has a finding, {}: {}", error.kind, error.message)),
            (_, Some(lacking), _) => Some(format!("needs what the emulator lacks: {lacking}")),
            (.., End::Status(status)) if *status == i32::from(job.status) => None,
            (.., end) => {
                let last = output.stderr.lines().last();
                Some(last.map_or(end.to_string(), |last| format!("{end} ({last})")))
            }
        })
    }
}
