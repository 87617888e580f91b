//! Which cells to run, and the command of each.

use std::path::PathBuf;
use std::str::FromStr;

use cuport_data::Settings;
use serde::{Deserialize, Serialize};

use crate::bytes;
use crate::data::Comparison;
use crate::downloads::Downloads;
use crate::error::Error;
use crate::lane::{Cell, Lane};
use crate::noise::CaseNoise;
use crate::outputs::OutputFile;
use crate::spec::{Case, Sample};
use crate::stage::Stage;

/// A cell and how to run it. A bundle stores its jobs with paths that are relative to the bundle.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) cell: Cell,
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<String>,
    pub(crate) stage: Stage,
    pub(crate) timeout_seconds: f64,
    pub(crate) gpu_only: bool,
    pub(crate) keep_going: bool,
    /// Whether the standard error counts as the end of the standard output.
    pub(crate) compares_stderr: bool,
    /// The exit status that the program should have.
    pub(crate) status: u8,
    /// How the data is compared. It is `None` for a fault.
    pub(crate) comparison: Option<Comparison>,
    pub(crate) settings: Settings,
    /// Whether this is a legacy run outside the selection. It gets no cell in the results, and runs
    /// only if a port has to be compared with it.
    pub(crate) is_reference: bool,
    /// If this lane needs the port's PTX and none was built, the advice on how to get it.
    pub(crate) lacks_ptx: Option<String>,
    /// Whether `program` is the Rust source of a fault, which `rustc` has to reject. A bundle
    /// cannot run such a job, because it has no compiler.
    pub(crate) is_source: bool,
    #[serde(skip)]
    pub(crate) rustc: Option<Rustc>,
    /// The folder of a plan for `cuport replay`.
    #[serde(skip)]
    pub(crate) replay: Option<PathBuf>,
    /// The index of the variation that the emulator runs, to measure noise.
    #[serde(skip)]
    pub(crate) variation: Option<usize>,
}

#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct Selection {
    /// Only this sample (may be repeated)
    #[arg(long, value_name = "S")]
    sample: Vec<String>,
    /// Only this case (may be repeated)
    #[arg(long, value_name = "C")]
    case: Vec<String>,
    /// Only this lane (may be repeated)
    #[arg(long, value_name = "L")]
    lane: Vec<Lane>,
    /// Only the I-th of N equal shares of the cases, counted from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

#[derive(Debug, Clone, Copy)]
struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("expected I/N with I from 1 to N, such as 2/4"),
        }
    }
}

impl Selection {
    pub(crate) fn of(sample: &[String], case: &[String], lane: Lane) -> Self {
        Self { sample: sample.into(), case: case.into(), lane: vec![lane], shard: None }
    }

    pub(crate) fn is_shard(&self) -> bool {
        self.shard.is_some()
    }

    /// The selected cells, in the order of the report's table. A shard holds whole cases, so that a
    /// legacy program and its port always run on the same machine.
    pub(crate) fn cells<'a>(&self, samples: &'a [Sample]) -> Result<Vec<(Cell, &'a Case)>, Error> {
        let wanted =
            |names: &[String], name: &str| names.is_empty() || names.iter().any(|n| n == name);
        check_known("sample", &self.sample, samples.iter().map(|sample| &*sample.name))?;
        let samples = samples.iter().filter(|sample| wanted(&self.sample, &sample.name));
        let cases = samples.flat_map(|sample| sample.cases.iter().map(move |case| (sample, case)));
        check_known("case", &self.case, cases.clone().map(|(_, case)| case.name()))?;

        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 1, count: 1 });
        let mut cells = Vec::new();
        for (sample, case) in
            cases.filter(|(_, case)| wanted(&self.case, case.name())).skip(index - 1).step_by(count)
        {
            for lane in Lane::ALL {
                if case.has_cell(lane) && (self.lane.is_empty() || self.lane.contains(&lane)) {
                    cells.push((
                        Cell { sample: sample.name.clone(), case: case.name().to_owned(), lane },
                        case,
                    ));
                }
            }
        }
        Ok(cells)
    }
}

fn check_known<'a>(
    what: &str,
    wanted: &[String],
    known: impl Iterator<Item = &'a str>,
) -> Result<(), Error> {
    let mut known: Vec<&str> = known.collect();
    known.sort_unstable();
    known.dedup();
    match wanted.iter().find(|name| !known.contains(&name.as_str())) {
        Some(name) => {
            Err(Error(format!("there is no {what} `{name}`; there are: {}", known.join(", "))))
        }
        None => Ok(()),
    }
}

/// Where the programs of one sample are.
#[derive(Debug, Clone, Default)]
pub(crate) struct Programs {
    pub(crate) port: PathBuf,
    pub(crate) legacy: PathBuf,
    pub(crate) faults: PathBuf,
    /// The sample's own folder.
    pub(crate) folder: PathBuf,
    pub(crate) rustc: Rustc,
    pub(crate) downloads: Downloads,
    /// Why the port's Rust kernels were built for the CPU alone.
    pub(crate) lacks_ptx: Option<String>,
}

/// What `rustc` needs to compile a fault's Rust source against a sample's libraries.
#[derive(Debug, Clone, Default)]
pub(crate) struct Rustc {
    pub(crate) arguments: Vec<String>,
    pub(crate) out_dir: PathBuf,
}

impl Job {
    pub(crate) fn new(cell: &Cell, case: &Case, programs: &Programs) -> Self {
        let is_source = matches!(case, Case::Fault(_)) && !cell.lane.is_legacy();
        let program = match case {
            _ if is_source => programs.folder.join(format!("faults/{}.rs", case.name())),
            Case::Fault(_) => programs.faults.join(case.name()),
            Case::PortCase(_) if cell.lane.is_legacy() => programs.legacy.clone(),
            Case::PortCase(_) => programs.port.clone(),
        };
        let working = match case {
            Case::PortCase(case) => Some(case),
            Case::Fault(_) => None,
        };
        Self {
            cell: cell.clone(),
            program,
            is_source,
            rustc: is_source.then(|| programs.rustc.clone()),
            arguments: case.arguments(cell.lane),
            stage: working.map(|case| case.stage()).unwrap_or_default(),
            lacks_ptx: programs.lacks_ptx.clone().filter(|_| cell.lane.needs_ptx()),
            timeout_seconds: case.timeout_seconds(),
            gpu_only: working.is_some_and(|case| case.gpu_only),
            keep_going: working.is_some_and(|case| !case.allowed(cell.lane).1.is_empty()),
            compares_stderr: working.is_some_and(|case| case.stderr),
            status: working.map_or(0, |case| case.status),
            comparison: working.map(|case| Comparison {
                downloads: programs.downloads.clone(),
                ..case.comparison(None)
            }),
            settings: working.map(|case| case.settings()).unwrap_or_default(),
            is_reference: false,
            replay: None,
            variation: None,
        }
    }

    /// The jobs for `cells`, which all belong to one case. If a port is among them, the legacy
    /// lanes that are not selected are added as references.
    pub(crate) fn of_case(cells: &[(Cell, &Case)], programs: &Programs) -> Vec<Self> {
        let mut jobs: Vec<Self> =
            cells.iter().map(|(cell, case)| Self::new(cell, case, programs)).collect();
        if let Some((port, case @ Case::PortCase(_))) =
            cells.iter().find(|(cell, _)| !cell.lane.is_legacy())
        {
            let lacking = [Lane::LegacyGpu, Lane::LegacyEmu]
                .into_iter()
                .filter(|&lane| cells.iter().all(|(cell, _)| cell.lane != lane));
            jobs.extend(lacking.map(|lane| Self {
                is_reference: true,
                ..Self::new(&Cell { lane, ..port.clone() }, case, programs)
            }));
        }
        jobs
    }

    /// Has the job compare by `noise`, if there is one.
    pub(crate) fn set_noise(&mut self, noise: Option<&CaseNoise>) {
        if let Some((comparison, noise)) = self.comparison.as_mut().zip(noise) {
            comparison.noise = Some(noise.clone());
        }
    }

    pub(crate) fn compares_data(&self) -> bool {
        self.comparison.as_ref().is_some_and(|comparison| comparison.transfers)
            || self.stage.outputs.iter().any(OutputFile::has_summary)
    }

    /// A hash by which a stale result is recognised. It covers the case's stdin, inputs and clock,
    /// but not the arguments, which a record has in full. It also covers how data is compared,
    /// because a stored result has no data that could be compared again.
    pub(crate) fn digest(&self) -> Result<String, Error> {
        let Settings { rules, clock, needs_zeros, .. } = &self.settings;
        let comparison = self.comparison.as_ref().map(|Comparison { transfers, tolerance, .. }| {
            serde_json::json!({ "transfers": transfers, "tolerance": tolerance.unwrap_or_default() })
        });
        let compared =
            self.compares_data().then_some((comparison, rules, needs_zeros, &self.stage.outputs));
        let all = serde_json::json!([self.stage.fingerprints()?, clock, compared]).to_string();
        let fingerprint = bytes::fingerprint(all.as_bytes()).unwrap_or_default();
        Ok(fingerprint.rsplit(' ').next().unwrap_or_default().to_owned())
    }
}

/// Splits `cells` into a slice for each case.
pub(crate) fn by_case<'a, 'b>(
    cells: &'a [(Cell, &'b Case)],
) -> impl Iterator<Item = &'a [(Cell, &'b Case)]> {
    cells.chunk_by(|a, b| std::ptr::eq(a.1, b.1))
}
