//! How the matrix tells a program what to record.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Names the folder of the recording. Without it, nothing is recorded.
pub const FOLDER_VARIABLE: &str = "CUPORT_RECORDING";
/// If set, transfers are recorded, and not only whether a kernel was launched.
pub const TRANSFERS_VARIABLE: &str = "CUPORT_TRANSFERS";

/// The name of a device that is in disguise.
pub const OTHER_DEVICE: &str = "Another Card 9000 GX";

/// What a case says of the legacy program's transfers. Each key is a `FILE:LINE` or a variable.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Rules {
    /// These are left out.
    pub skip: Vec<String>,
    /// Of each of these, only the last counts.
    pub last: Vec<String>,
    /// These hold such numbers, whatever the program declares.
    pub types: BTreeMap<String, String>,
}

/// A clock that starts at a set time, and moves only when it is read.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Clock {
    /// In microseconds since 1970.
    pub start: u64,
    /// The microseconds from one reading to the next.
    pub step: u64,
    /// Whether the monotonic clocks and CUDA's events follow it too.
    pub is_total: bool,
}

/// What the library that is preloaded into a program does there.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Settings {
    /// Which transfers to record, and as what.
    pub rules: Rules,
    /// Whether the program counts on new device memory being zero.
    pub needs_zeros: bool,
    /// In place of the real clock.
    pub clock: Option<Clock>,
    /// Whether the device gets another name, and its memory other addresses.
    pub is_disguised: bool,
    /// A folder of sources as the debug information names it, and where it is now.
    pub moved_sources: Option<[PathBuf; 2]>,
}

impl Settings {
    /// Where they are kept, as JSON, given the folder of the recording.
    pub fn file(folder: &Path) -> PathBuf {
        folder.join("settings.json")
    }
}
