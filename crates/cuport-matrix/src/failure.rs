//! Why a cell has failed.

use cuport_data::Difference;
use serde::Serialize;

use crate::process::{Data, Output};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Failure {
    pub(crate) reason: String,
    /// A diff, or the end of the program's stderr.
    pub(crate) detail: String,
    /// If `detail` is a diff, what its removed lines come from: the snapshot or a legacy lane.
    #[serde(skip)]
    pub(crate) against: Option<String>,
    /// The differences in the data. They are not serialised, because the cell's record has them
    /// already.
    #[serde(skip)]
    pub(crate) differences: Vec<Difference>,
    /// Whether the run was sound, and only differs from something or lacks a snapshot.
    #[serde(skip)]
    pub(crate) is_mismatch: bool,
}

impl Failure {
    pub(crate) fn new(reason: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            detail: detail.into(),
            against: None,
            differences: Vec::new(),
            is_mismatch: false,
        }
    }

    pub(crate) fn differs(from: &str, diff: String) -> Self {
        let reason = format!("the output (+) differs from {from} (-)");
        Self { against: Some(from.to_owned()), ..Self::new(reason, diff) }
    }

    pub(crate) fn of_data(Data { against, differences, .. }: &Data) -> Self {
        let from = against.map_or("the snapshot".into(), |lane| lane.to_string());
        let reason = format!("the data differs from {from} at {}", differences[0].headline);
        Self { differences: differences.clone(), ..Self::new(reason, "") }
    }

    /// The text that a report shows below the failure's reason.
    pub(crate) fn details(&self) -> String {
        let mut text = String::new();
        for (index, Difference { headline, notes, .. }) in self.differences.iter().enumerate() {
            // The first headline is left out, because it is part of the reason.
            text.extend((index > 0).then(|| format!("also {headline}\n")));
            text.extend(notes.iter().map(|note| format!("  {note}\n")));
        }
        text + &self.detail
    }

    pub(crate) fn ended_badly(output: &Output, expected: &str) -> Self {
        let lines: Vec<&str> = output.stderr.lines().collect();
        let tail = lines[lines.len().saturating_sub(30)..].join("\n");
        Self::new(format!("the program {}; expected {expected}", output.end), tail)
    }
}
