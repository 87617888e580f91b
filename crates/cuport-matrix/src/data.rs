//! Compares a port's data with the legacy program's, on the machine where both have just run. Only
//! the outcome goes into the results.

use std::io;

use cuport_data::{Difference, Recording, Summary, Tolerance};
use serde::{Deserialize, Serialize};

use crate::lane::Lane;
use crate::outputs::OutputFile;

const MOST_DIFFERENCES: usize = 20;
const MOST_PORT_SUMMARIES: usize = 1000;

/// How a case compares data.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Comparison {
    /// Whether transfers are compared, and not only files.
    pub(crate) transfers: bool,
    pub(crate) tolerance: Tolerance,
}

/// What the results keep of a run's data.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Data {
    /// The snapshot's lines. For a port they are those of the lane that it was held `against`, if any.
    pub(crate) summary: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) against: Option<Lane>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) differences: Vec<Difference>,
}

/// A run's data. Its files are open, and have no names any more.
#[derive(Default)]
pub(crate) struct Brought {
    pub(crate) transfers: Recording,
    /// For each of the case's outputs.
    pub(crate) files: Vec<Option<Recording>>,
}

impl Brought {
    /// Of the transfers, and of the outputs that have a type.
    pub(crate) fn summaries(&self, outputs: &[OutputFile]) -> io::Result<Vec<Summary>> {
        let typed = self.files.iter().zip(outputs).filter(|(_, output)| output.is_typed());
        let all = [&self.transfers].into_iter().chain(typed.flat_map(|(file, _)| file));
        Ok(all.map(Recording::summaries).collect::<io::Result<Vec<_>>>()?.concat())
    }

    /// What differs between these, a legacy program's, and the `port`'s.
    pub(crate) fn differences(
        &self,
        port: &Self,
        comparison: &Comparison,
    ) -> io::Result<Vec<Difference>> {
        let mut found = self.transfers.differences(&port.transfers, comparison.tolerance)?;
        if let (Some(first), false) = (found.first_mut(), port.transfers.has_log()) {
            first.notes = vec!["the port has recorded nothing at all; if it does download, its vendor/ is too old: run `cuport update`".into()];
        }
        for (legacy, port) in self.files.iter().zip(&port.files) {
            if let (Some(legacy), Some(port)) = (legacy, port) {
                found.extend(legacy.file_differences(port, comparison.tolerance)?);
            }
        }
        found.truncate(MOST_DIFFERENCES);
        Ok(found)
    }
}

impl Data {
    pub(crate) fn of(summaries: &[Summary], lane: Lane) -> Self {
        let most = if lane.is_legacy() { usize::MAX } else { MOST_PORT_SUMMARIES };
        Self {
            summary: summaries.iter().take(most).map(Summary::to_string).collect(),
            ..Self::default()
        }
    }
}
