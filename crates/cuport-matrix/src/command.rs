//! The matrix from end to end: select, build, run, judge, report.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use cuport_toolkit::store;
use serde::Serialize;

use crate::error::Error;
use crate::judge::{Judge, Required, Verdict};
use crate::lane::Cell;
use crate::plan::Selection;
use crate::project::Project;
use crate::report::{Html, Junit, Report};
use crate::results::{self, Record};
use crate::run::Machine;
use crate::spec::{Case, Sample};

/// Run each legacy program and its port, and compare them with the snapshots
#[derive(Debug, clap::Args)]
pub struct Matrix {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    required: Required,
    /// Write the results, with their verdicts, to this file
    #[arg(long, value_name = "F")]
    json: Option<PathBuf>,
    /// Write the verdicts as JUnit XML, for a CI system
    #[arg(long, value_name = "F")]
    junit: Option<PathBuf>,
    /// Write a page with the grid, the diffs, the findings and their maps
    #[arg(long, value_name = "F")]
    html: Option<PathBuf>,
    /// Run nothing, and judge these results files
    #[arg(long, value_name = "RESULTS.json", num_args = 1..)]
    from: Vec<PathBuf>,
}

impl Matrix {
    /// Runs the command. The report's hints name it as `matrix`, and the review as `review`.
    pub fn run(&self, matrix: &str, review: &str) -> Result<ExitCode, Error> {
        if let Some(folder) =
            [&self.json, &self.junit, &self.html].into_iter().flatten().find(|path| path.is_dir())
        {
            return Err(Error::at(folder)("this is a folder; name a file to write"));
        }
        let project = Project::open()?;
        let cells = self.selection.cells(&project.samples)?;
        let results = match self.from.is_empty() {
            true => Machine::detect().run(&project.jobs(&cells)?)?,
            false => results::read(&self.from)?,
        };
        let judge =
            Judge { results: &results, snapshots: &project.snapshots, required: self.required };
        let report = report(&judge, &project.samples, &cells, [matrix, review].map(str::to_owned))?;
        // A closed pipe must not change the exit status.
        let _ = write!(io::stdout(), "{report}");

        if let Some(path) = &self.json {
            #[derive(Serialize)]
            struct Judged<'a> {
                #[serde(flatten)]
                record: &'a Record,
                verdict: &'a Verdict,
            }
            let judged = report
                .verdicts
                .iter()
                .filter_map(|(cell, verdict)| Some(Judged { record: results.get(cell)?, verdict }));
            results::write(path, judged.collect())?;
        }
        if let Some(path) = &self.junit {
            store::write(path, Junit(&report, &results).to_string().as_bytes())?;
        }
        if let Some(path) = &self.html {
            store::write(path, Html(&report, &results).to_string().as_bytes())?;
        }
        Ok(if report.failed() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

pub(crate) fn report(
    judge: &Judge<'_>,
    samples: &[Sample],
    cells: &[(Cell, &Case)],
    commands: [String; 2],
) -> Result<Report, Error> {
    let verdicts = cells.iter().map(|(cell, case)| Ok((cell.clone(), judge.verdict(cell, case)?)));
    Ok(Report {
        verdicts: verdicts.collect::<Result<_, Error>>()?,
        orphans: judge.snapshots.orphans(samples),
        pending: judge.snapshots.pending().len(),
        commands,
    })
}
