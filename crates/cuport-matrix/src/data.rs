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
    /// The summary lines, as a snapshot has them. A port that was compared with a legacy program
    /// has that program's lines here.
    pub(crate) summary: Vec<String>,
    /// The legacy lane that a port's data was compared with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) against: Option<Lane>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) differences: Vec<Difference>,
}

/// The data that a run has brought back. Its files have been deleted, but are still open for
/// reading.
#[derive(Default)]
pub(crate) struct Brought {
    pub(crate) transfers: Recording,
    /// An entry for each of the case's outputs, which is `None` unless that file is compared as
    /// data.
    pub(crate) files: Vec<Option<Recording>>,
}

impl Brought {
    /// The summaries of the transfers, and of the output files that have a type.
    pub(crate) fn summaries(&self, outputs: &[OutputFile]) -> io::Result<Vec<Summary>> {
        let typed = self.files.iter().zip(outputs).filter(|(_, output)| output.is_typed());
        let all = [&self.transfers].into_iter().chain(typed.flat_map(|(file, _)| file));
        Ok(all.map(Recording::summaries).collect::<io::Result<Vec<_>>>()?.concat())
    }

    /// Compares this data, which is the legacy program's, with the `port`'s.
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
