//! Runs jobs in parallel, and compares each port's data with that of the legacy program in the same
//! case. Nothing here reads a snapshot.

use std::sync::OnceLock;

use cuport_data::Compared;
use cuport_device::Gpu;
use cuport_toolkit::Toolkit;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::data::RunData;
use crate::error::Error;
use crate::execute::Executed;
use crate::lane::Lane;
use crate::plan::Job;
use crate::process::{Data, End, Output};
use crate::results::{NO_PTX, Outcome, Record, Results};

/// The GPU of this machine, if it has a usable one.
pub(crate) struct Machine {
    pub(crate) gpu: Option<String>,
    /// Why the GPU lanes cannot run, if they cannot.
    pub(crate) lack: String,
}

/// The name of a GPU that can run what this machine's toolkit builds.
pub fn usable_gpu() -> Result<String, cuport_device::Error> {
    // Asking for the toolkit's release is slow, so it is done only once a GPU has been found.
    Gpu::probe().and_then(|_| Gpu::probe_for(Toolkit::release()))
}

/// The jobs of one case, where ports meet the legacy runs that they are compared with. Each job
/// runs at most once, when its result is first needed.
struct CaseJobs<'a> {
    machine: &'a Machine,
    jobs: Vec<(&'a Job, OnceLock<Result<Executed, Error>>)>,
}

impl Machine {
    pub(crate) fn detect() -> Self {
        Self::with(usable_gpu())
    }

    pub(crate) fn with(gpu: Result<String, cuport_device::Error>) -> Self {
        let lack = match &gpu {
            Err(cuport_device::Error::TooOld(cause)) => format!("no usable GPU: {cause}"),
            _ => "no GPU".into(),
        };
        Self { gpu: gpu.ok(), lack }
    }

    /// Runs `jobs`, in which the jobs of each case have to be adjacent.
    pub(crate) fn run(&self, jobs: &[Job]) -> Result<Results, Error> {
        let count = jobs.iter().filter(|job| !job.is_reference).count();
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}");
        let progress = ProgressBar::new(count as u64)
            .with_style(style.unwrap_or(ProgressStyle::default_bar()));
        let cases =
            jobs.chunk_by(|a, b| (&a.cell.sample, &a.cell.case) == (&b.cell.sample, &b.cell.case));
        let results = cases.par_bridge().map(|jobs| {
            let meeting = CaseJobs {
                machine: self,
                jobs: jobs.iter().map(|job| (job, OnceLock::new())).collect(),
            };
            let digest = jobs[0].digest()?;
            let records = jobs.par_iter().filter(|job| !job.is_reference).map(|job| {
                progress.set_message(job.cell.to_string());
                let outcome = meeting.outcome(job)?;
                progress.inc(1);
                Ok((
                    job.cell.clone(),
                    Record { digest: Some(digest.clone()), ..self.record(job, outcome) },
                ))
            });
            records.collect::<Result<Results, Error>>()
        });
        let results = results.collect::<Result<Vec<Results>, Error>>();
        progress.finish_and_clear();
        Ok(results?.into_iter().flatten().collect())
    }

    pub(crate) fn record(&self, job: &Job, outcome: Outcome) -> Record {
        let device = self.gpu.clone().filter(|_| job.cell.lane.needs_gpu());
        Record {
            cell: job.cell.clone(),
            arguments: job.arguments.clone(),
            digest: None,
            device,
            outcome,
        }
    }

    /// Why `job` cannot run here.
    fn obstacle(&self, job: &Job) -> Option<String> {
        Some(match job.cell.lane {
            _ if let Some(mend) = &job.lacks_ptx => format!("{NO_PTX}; {mend}"),
            lane if lane.needs_gpu() && self.gpu.is_none() => self.lack.clone(),
            lane if lane.is_emulated() && job.gpu_only => "GPU only".into(),
            _ if job.is_source && job.rustc.is_none() => "no rustc".into(),
            _ => return None,
        })
    }
}

impl CaseJobs<'_> {
    /// The run in `lane`, which is started now if need be. Returns `None` if the case has no job in
    /// that lane, or if the job cannot run here.
    fn executed(&self, lane: Lane) -> Result<Option<&Executed>, Error> {
        let found = self
            .jobs
            .iter()
            .find(|(job, _)| job.cell.lane == lane && self.machine.obstacle(job).is_none());
        found
            .map(|(job, once)| once.get_or_init(|| job.execute()).as_ref().map_err(Error::clone))
            .transpose()
    }

    /// The legacy run that the port of `job` is compared with, which must have ended with the
    /// expected status. A port on the GPU prefers the legacy run on the GPU. Any other port prefers
    /// the one on the emulator, which knows exactly which bytes were never written.
    fn reference(&self, job: &Job) -> Result<Option<(Lane, &Executed)>, Error> {
        let lanes = [Lane::LegacyEmu, Lane::LegacyGpu];
        for lane in if job.cell.lane.needs_gpu() { [lanes[1], lanes[0]] } else { lanes } {
            if let Some(legacy) = self
                .executed(lane)?
                .filter(|legacy| legacy.output.end == End::Status(job.status.into()))
            {
                return Ok(Some((lane, legacy)));
            }
        }
        Ok(None)
    }

    fn outcome(&self, job: &Job) -> Result<Outcome, Error> {
        let Some(own) = self.executed(job.cell.lane)? else {
            return Ok(Outcome::NotRun(self.machine.obstacle(job).unwrap_or_default()));
        };
        let mut output: Output = own.output.clone();
        let is_sound_port =
            !job.cell.lane.is_legacy() && output.end == End::Status(job.status.into());
        let Some(comparison) = job.comparison.as_ref().filter(|_| is_sound_port) else {
            return Ok(Outcome::Ran(output.into()));
        };
        if job.cell.lane.needs_ptx() && own.has_launched == Some(false) {
            output.is_idle =
                self.reference(job)?.is_some_and(|(_, legacy)| legacy.has_launched == Some(true));
        }
        let RunData { files, folder, .. } = &own.brought;
        if job.compares_data() || files.iter().any(|file| !file.is_text(folder)) {
            let data = match self.reference(job)? {
                Some((lane, legacy)) => {
                    comparison.between(&legacy.brought, &own.brought).map(|found| {
                        let Compared { differences, outcomes } = found;
                        let summary = legacy.output.data.clone().unwrap_or_default().summary;
                        Data { summary, against: Some(lane), differences, outcomes }
                    })
                }
                None => comparison.alone(&own.brought, job.cell.lane),
            };
            output.data = Some(data.map_err(Error::at(folder))?);
        }
        Ok(Outcome::Ran(output.into()))
    }
}
