//! Runs jobs in parallel. Nothing here judges.

use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use cuport_device::Gpu;
use cuport_preload::Emulation;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::error::Error;
use crate::plan::{Job, Rustc};
use crate::process::{self, Output};
use crate::results::{NO_PTX, Outcome, Record, Results};

/// What the lanes can run on.
pub(crate) struct Machine {
    pub(crate) gpu: Option<String>,
}

impl Machine {
    pub(crate) fn detect() -> Self {
        Self { gpu: Gpu::probe().ok() }
    }

    pub(crate) fn run(&self, jobs: &[Job]) -> Result<Results, Error> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}");
        let progress = ProgressBar::new(jobs.len() as u64)
            .with_style(style.unwrap_or(ProgressStyle::default_bar()));
        let results = jobs.iter().par_bridge().map(|job| {
            progress.set_message(job.cell.to_string());
            let record = self.record(job)?;
            progress.inc(1);
            // A log gets a line a cell in place of the bar.
            if let (Outcome::Ran(output), false) = (&record.outcome, io::stderr().is_terminal()) {
                eprintln!(
                    "[{}/{}] {} ({:.2} s)",
                    progress.position(),
                    jobs.len(),
                    job.cell,
                    output.seconds
                );
            }
            Ok((job.cell.clone(), record))
        });
        let results = results.collect();
        progress.finish_and_clear();
        results
    }

    pub(crate) fn record(&self, job: &Job) -> Result<Record, Error> {
        let device = self.gpu.clone().filter(|_| job.cell.lane.needs_gpu());
        let outcome = match job.cell.lane {
            _ if let Some(mend) = &job.lacks_ptx => Outcome::NotRun(format!("{NO_PTX}; {mend}")),
            lane if lane.needs_gpu() && device.is_none() => Outcome::NotRun("no GPU".into()),
            lane if lane.is_emulated() && job.gpu_only => Outcome::NotRun("GPU only".into()),
            _ if job.is_source && job.rustc.is_none() => Outcome::NotRun("no rustc".into()),
            _ => Outcome::Ran(execute(job)?.into()),
        };
        Ok(Record { cell: job.cell.clone(), arguments: job.arguments.clone(), device, outcome })
    }
}

fn execute(job: &Job) -> Result<Output, Error> {
    // A folder of its own catches whatever the program leaves, such as a core file.
    let folder = tempfile::tempdir().map_err(Error::at(&std::env::temp_dir()))?;
    let mut command = Command::new(&job.program);
    // Old programs print their own name, which has to be the port's too.
    command.arg0(&job.cell.sample);
    if let Some(Rustc { arguments, out_dir }) = &job.rustc {
        command = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        command.args([
            "--edition=2024",
            "--crate-type=lib",
            "--emit=metadata",
            "--cap-lints=allow",
        ]);
        command.args(arguments).arg(&job.program).env("OUT_DIR", out_dir);
    }
    command.args(&job.arguments).current_dir(&folder).stdin(job.stage.set(folder.path())?);
    let mut emulation = job.cell.lane.is_emulated().then(Emulation::new).transpose()?;
    if let Some(emulation) = &mut emulation {
        emulation.keep_going = job.keep_going;
        emulation.apply(&mut command);
    }
    let mut output = process::run(&mut command, Duration::from_secs_f64(job.timeout_seconds));
    output.files = job.stage.collect(folder.path());
    if let Some(emulation) = emulation {
        let report = emulation.report();
        (output.findings, output.unsupported, output.map) =
            (report.findings, report.unsupported, emulation.map());
    }
    Ok(output)
}
