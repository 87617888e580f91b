//! The results file, which lets cells run on one machine and be judged on another.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, check_format};
use crate::lane::Cell;
use crate::process::Output;

const FORMAT: u32 = 1;
/// The start of the "not run" reason of a port whose kernels were built for the CPU alone.
pub(crate) const NO_PTX: &str = "no PTX";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    #[serde(flatten)]
    pub(crate) cell: Cell,
    pub(crate) arguments: Vec<String>,
    /// The `Job::digest` of the case when it ran. Files from the first release have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) digest: Option<String>,
    /// The name of the GPU, for a lane that needs one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) device: Option<String>,
    #[serde(flatten)]
    pub(crate) outcome: Outcome,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    Ran(Box<Output>),
    NotRun(String),
}

impl Record {
    pub(crate) fn output(&self) -> Option<&Output> {
        match &self.outcome {
            Outcome::Ran(output) => Some(output),
            Outcome::NotRun(_) => None,
        }
    }
}

pub(crate) type Results = BTreeMap<Cell, Record>;

#[derive(Serialize, Deserialize)]
struct File<R> {
    format: u32,
    cells: Vec<R>,
}

/// Writes records, or anything that serialises as a record with further fields.
pub(crate) fn write<R: Serialize>(path: &Path, cells: Vec<R>) -> Result<(), Error> {
    let text =
        serde_json::to_vec_pretty(&File { format: FORMAT, cells }).map_err(Error::at(path))?;
    Ok(cuport_toolkit::store::write(path, &text)?)
}

/// Merges results files. A cell that ran in one file may be "not run" in the others.
pub(crate) fn read(paths: &[PathBuf]) -> Result<Results, Error> {
    #[derive(Deserialize)]
    struct Version {
        format: Option<u32>,
    }

    let mut results = Results::new();
    for path in paths {
        let bytes = fs::read(path).map_err(Error::at(path))?;
        let damaged =
            |error| Error::at(path)(format!("not a whole results file ({error}); fetch it again"));
        let version: Version = serde_json::from_slice(&bytes).map_err(damaged)?;
        check_format(version.format, FORMAT).map_err(Error::at(path))?;
        let file: File<Record> = serde_json::from_slice(&bytes).map_err(damaged)?;
        for record in file.cells {
            match (results.get(&record.cell).map(|earlier| &earlier.outcome), &record.outcome) {
                (Some(Outcome::Ran(_)), Outcome::Ran(_)) => {
                    let cause = format!(
                        "`{}` also ran in an earlier file; judge the two apart",
                        record.cell
                    );
                    return Err(Error::at(path)(cause));
                }
                (Some(Outcome::Ran(_)), Outcome::NotRun(_)) => {}
                _ => drop(results.insert(record.cell.clone(), record)),
            }
        }
    }
    Ok(results)
}
