//! The matrix from end to end: select, build, run, judge, report.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use cuport_toolkit::store;
use serde::Serialize;

use crate::error::Error;
use crate::judge::{Required, Verdict};
use crate::plan::Selection;
use crate::project::{Profile, Project};
use crate::report::{Html, Junit, Text};
use crate::results::{self, Record};
use crate::rounds::Run;
use crate::run::Machine;

/// Run each legacy program and its port, and compare them with the snapshots
#[derive(Debug, clap::Args)]
pub struct Matrix {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    required: Required,
    /// Show every cell, in place of a line for each sample and lane
    #[arg(long)]
    grid: bool,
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
    /// Runs the command. `matrix` and `review` are the commands that the report's hints tell the
    /// user to type, to run the matrix again and to review snapshots.
    pub fn run(&self, matrix: &str, review: &str, profile: Profile) -> Result<ExitCode, Error> {
        let mut project = Project::open()?;
        project.profile = profile;
        let reports = Vec::from_iter([&self.json, &self.junit, &self.html].into_iter().flatten());
        cuport_toolkit::check_reports(&reports, &[&self.from[..], &project.inputs()].concat())
            .map_err(Error)?;
        let cells = self.selection.cells(&project.samples)?;
        let run = Run {
            samples: &project.samples,
            cells: &cells,
            snapshots: &project.snapshots,
            required: self.required,
            commands: [matrix, review].map(str::to_owned),
        };
        let (results, report) = match self.from.is_empty() {
            true => run.on(&Machine::detect(), project.jobs(&cells)?)?,
            false => {
                let results = results::read(&self.from)?;
                let report = run.report(&results, &BTreeMap::new(), true)?;
                (results, report)
            }
        };
        if report.is_all_skipped() && !(cells.is_empty() && self.selection.is_shard()) {
            eprintln!(
                "warning: no cell ran, so nothing was checked; choose a lane and a case that this machine can run"
            );
        }
        // A closed pipe must not change the exit status.
        let _ = write!(io::stdout(), "{}", Text { report: &report, has_grid: self.grid });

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
