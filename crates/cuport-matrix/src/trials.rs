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

/// The port runs too, and after a difference both kernels run again.
const MORE_TIME: f64 = 4.0;

/// A sample that has been built.
pub struct Subject {
    /// Its package's.
    pub name: String,
    /// Where its build script has written.
    pub out: PathBuf,
    /// The port's name for each kernel that has got another.
    pub renamed: BTreeMap<String, String>,
    /// The chosen cases that the emulator can run.
    pub trials: Vec<Trial>,
}

/// One run of a legacy program on the emulator.
pub struct Trial {
    job: Job,
    /// The findings that the case expects.
    allowed: Vec<cuport_finding::Kind>,
    /// That of the case.
    pub tolerance: Tolerance,
}

impl Subject {
    /// Builds the samples that have these names and these cases. An empty list stands for all.
    pub fn built(samples: &[String], cases: &[String]) -> Result<Vec<Self>, Error> {
        let project = Project::open()?;
        let cells = Selection::of(samples, cases, Lane::LegacyEmu).cells(&project.samples)?;
        let programs = project.programs(&cells, true)?;
        let subject = |sample: &Sample| {
            let own = cells.iter().filter(|(cell, _)| cell.sample == sample.name);
            Some(Self {
                name: sample.name.clone(),
                out: programs.get(&*sample.name)?.rustc.out_dir.clone(),
                renamed: sample.renamed.clone(),
                trials: own.filter_map(|(cell, case)| Trial::new(cell, case)).collect(),
            })
        };
        Ok(project.samples.iter().filter_map(subject).collect())
    }
}

impl Trial {
    fn new(cell: &Cell, case: &Case) -> Option<Self> {
        let Case::Working(working) = case else { return None };
        let job = Job::new(cell, case, &Programs::default());
        let allowed = working.allowed(cell.lane).1.into();
        (!job.gpu_only).then_some(Self { job, allowed, tolerance: working.tolerance })
    }

    /// Those of a `matrix.toml` that is not written yet. Its paths start at `folder`.
    pub fn of_spec(sample: &str, spec: &str, folder: &Path) -> Result<Vec<Self>, Error> {
        let cell = |case: &Case| Cell {
            sample: sample.into(),
            case: case.name().into(),
            lane: Lane::LegacyEmu,
        };
        let cases = Sample::parse(sample, spec, folder).map_err(Error)?.cases;
        Ok(cases.iter().filter_map(|case| Self::new(&cell(case), case)).collect())
    }

    /// Its case's.
    pub fn name(&self) -> &str {
        &self.job.cell.case
    }

    /// Runs `program` under the plan in `folder`. Returns how it has ended, unless that is as the case says.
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
            (.., end) => Some(
                output
                    .stderr
                    .lines()
                    .last()
                    .map_or(end.to_string(), |last| format!("{end} ({last})")),
            ),
        })
    }
}
