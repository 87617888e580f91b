//! Runs and judges the cells, and does so again for each case whose noise has to be measured.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::compare::FLOAT;
use crate::error::Error;
use crate::judge::{Judge, Required, Verdict};
use crate::lane::{Cell, Lane};
use crate::measure::Measurement;
use crate::noise::CaseNoise;
use crate::plan::{Job, Programs, by_case};
use crate::report::Report;
use crate::results::Results;
use crate::run::Machine;
use crate::snapshot::Snapshots;
use crate::spec::{Case, PortCase, Sample};

/// One run of the matrix.
pub(crate) struct Run<'a> {
    pub(crate) samples: &'a [Sample],
    pub(crate) cells: &'a [(Cell, &'a Case)],
    pub(crate) snapshots: &'a Snapshots,
    pub(crate) required: Required,
    /// The commands that the user types to run the matrix, and to review snapshots.
    pub(crate) commands: [String; 2],
}

fn key(cell: &Cell) -> [String; 2] {
    [cell.sample.clone(), cell.case.clone()]
}

/// The verdicts on the cells of the same case as `cell`.
fn verdicts<'a>(report: &'a Report, cell: &'a Cell) -> impl Iterator<Item = &'a (Cell, Verdict)> {
    report.verdicts.iter().filter(|(own, _)| own.sample == cell.sample && own.case == cell.case)
}

impl Run<'_> {
    /// Judges each cell. `is_stored` says that the results come from an earlier run, so each is
    /// checked against the digest of its case, which may have changed since.
    pub(crate) fn report(
        &self,
        results: &Results,
        measured: &BTreeMap<[String; 2], CaseNoise>,
        is_stored: bool,
    ) -> Result<Report, Error> {
        let Self { snapshots, required, .. } = *self;
        let (judge, mut verdicts) = (Judge { results, snapshots, required, measured }, Vec::new());
        for cells in by_case(self.cells) {
            let digest = is_stored
                .then(|| Job::new(&cells[0].0, cells[0].1, &Programs::default()).digest())
                .transpose()?;
            for (cell, case) in cells {
                verdicts.push((cell.clone(), judge.verdict(cell, case, digest.as_deref())?));
            }
        }
        Ok(Report {
            outcomes: Report::outcomes(&verdicts, results),
            verdicts,
            orphans: snapshots.orphans(self.samples),
            pending: snapshots.pending().len(),
            commands: self.commands.clone(),
        })
    }

    /// Whether a case needs its noise measured: because its snapshot is to be replaced, or because
    /// that has no noise, and something differs or the case has floats and no tolerance.
    fn needs_noise(&self, cell: &Cell, case: &PortCase, report: &Report) -> bool {
        let stored = self.snapshots.read(cell).ok().map(|snapshot| snapshot.contents);
        let lacks_noise = stored.as_ref().is_some_and(|stored| stored.noise.is_none());
        let has_floats = stored.is_some_and(|stored| FLOAT.is_match(&stored.body()));
        let calls_for_it = |(cell, verdict): &(Cell, Verdict)| match verdict {
            Verdict::Failed(failure) => {
                failure.is_mismatch && (lacks_noise || cell.lane.is_legacy())
            }
            Verdict::Passed(_) => lacks_noise && has_floats && case.tolerance.is_none(),
            Verdict::NotRun(_) => false,
        };
        !case.gpu_only && verdicts(report, cell).any(calls_for_it)
    }

    pub(crate) fn on(
        &self,
        machine: &Machine,
        mut jobs: Vec<Job>,
    ) -> Result<(Results, Report), Error> {
        let mut results = machine.run(&jobs)?;
        let report = self.report(&results, &BTreeMap::new(), false)?;
        let unsettled = Vec::from_iter(by_case(self.cells).filter_map(|cells| match &cells[0] {
            (cell, Case::PortCase(case)) if self.needs_noise(cell, case, &report) => {
                Some((cell, &**case))
            }
            _ => None,
        }));
        let measure = |&(cell, case): &(&Cell, &PortCase)| {
            let cell = Cell { lane: Lane::LegacyEmu, ..cell.clone() };
            let legacy = jobs
                .iter()
                .find(|job| key(&job.cell) == key(&cell) && job.cell.lane.is_legacy())?;
            let job = Job { cell, ..legacy.clone() };
            let noise = Measurement::take(&job, case).transpose()?;
            Some(noise.map(|noise| (key(&job.cell), noise.finish(case))))
        };
        let measured: BTreeMap<_, _> =
            unsettled.par_iter().filter_map(measure).collect::<Result<_, Error>>()?;
        if measured.is_empty() {
            return Ok((results, report));
        }
        jobs.retain(|job| measured.contains_key(&key(&job.cell)));
        jobs.iter_mut().for_each(|job| job.set_noise(measured.get(&key(&job.cell))));
        results.extend(machine.run(&jobs)?);
        let mut report = self.report(&results, &measured, false)?;
        for (cell, _) in unsettled {
            let has_failed =
                verdicts(&report, cell).any(|(_, it)| matches!(it, Verdict::Failed(_)));
            if let Some(noise) = measured.get(&key(cell)).filter(|_| !has_failed) {
                self.snapshots.propose_noise(cell, noise)?;
            }
        }
        report.pending = self.snapshots.pending().len();
        Ok((results, report))
    }
}
