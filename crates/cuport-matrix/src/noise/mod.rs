//! The noise of a case: how much each of its results varies between right runs of the legacy
//! program. It is measured once, and then kept in the case's snapshot.

mod text;

use std::collections::BTreeMap;

use cuport_data::Noise;
use serde::{Deserialize, Serialize};

/// The name under which the noise of the snapshot's own text is kept.
pub(crate) const OUTPUT: &str = "output";
/// The key that says that the program also writes files whose names change from run to run.
pub(crate) const OTHER_FILES: &str = "other files";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CaseNoise {
    /// The noise of each result that has any, by the keys that the functions below make.
    pub(crate) entries: BTreeMap<String, Noise>,
    /// Whether nothing is measured, because the emulator cannot run the case.
    is_assumed: bool,
}

/// The key of the data with this index among a snapshot's summary lines.
pub(crate) fn data_key(index: usize) -> String {
    format!("data {}", index + 1)
}

/// The key of a file that the case does not name. Each such file has an entry.
pub(crate) fn file_key(name: &str) -> String {
    format!("file {name}")
}

/// The key of one part of a binary file that has no summary lines.
pub(crate) fn part_key(name: &str, index: usize) -> String {
    format!("file {name}, part {}", index + 1)
}

impl CaseNoise {
    pub(crate) fn assumed() -> Self {
        Self { is_assumed: true, ..Self::default() }
    }

    /// The noise of a result. If it has no entry, it gets the default for its type where the host
    /// may have computed it, or where nothing is measured.
    pub(crate) fn of(&self, key: &str, is_from_host: bool) -> &Noise {
        let otherwise = if is_from_host || self.is_assumed { Noise::ASSUMED } else { Noise::NONE };
        self.entries.get(key).unwrap_or(otherwise)
    }

    /// The files that the legacy program wrote without the case naming them.
    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        let names = self.entries.iter().filter(|(_, noise)| *noise == Noise::NONE);
        names.filter_map(|(key, _)| key.strip_prefix("file "))
    }

    /// Whether a file can be expected of a port, which it cannot if its name changes at each run.
    pub(crate) fn expects(&self, name: &str) -> bool {
        self.entries.contains_key(&file_key(name)) || !self.entries.contains_key(OTHER_FILES)
    }

    /// The lines for a snapshot. Each is a member of a JSON object.
    pub(crate) fn lines(&self) -> impl Iterator<Item = String> {
        self.entries.iter().filter_map(|(key, noise)| {
            Some(format!(
                "{}: {}",
                serde_json::Value::from(&**key),
                serde_json::to_string(noise).ok()?
            ))
        })
    }

    pub(crate) fn parse(text: &str) -> Result<Self, serde_json::Error> {
        let members = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
        let entries = serde_json::from_str(&format!("{{{}}}", members.join(",")))?;
        Ok(Self { entries, is_assumed: false })
    }
}
