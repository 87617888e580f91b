//! How the matrix tells a program what to record.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The environment variable that names the folder of the recording. Without it, nothing is
/// recorded.
pub const FOLDER_VARIABLE: &str = "CUPORT_RECORDING";
/// If this environment variable is set, transfers are recorded. Otherwise the log only says whether
/// a kernel was launched.
pub const TRANSFERS_VARIABLE: &str = "CUPORT_TRANSFERS";

/// The name that the device reports when [`Settings::is_disguised`] is set.
pub const OTHER_DEVICE: &str = "Another Card 9000 GX";

/// A case's rules for the legacy program's transfers. Each rule names its transfers by a
/// `FILE:LINE` or by a variable.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Rules {
    /// The transfers that are not recorded.
    pub skip: Vec<String>,
    /// The places of which only the last transfer is kept.
    pub last: Vec<String>,
    /// The type of number, such as `f32`, that overrides what the program declares for these
    /// transfers.
    pub types: BTreeMap<String, String>,
}

/// A clock that starts at a set time, and moves only when it is read.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Clock {
    /// The time of the first reading, in microseconds since 1970.
    pub start: u64,
    /// The microseconds from one reading to the next.
    pub step: u64,
    /// Whether the monotonic clocks and the times of CUDA events follow this clock too.
    pub is_total: bool,
}

/// The settings of the recorder, which is the library that is preloaded into a program.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Settings {
    /// Which transfers to record, and as what.
    pub rules: Rules,
    /// For a legacy program, the folder that it runs in. The types of what it writes to files there
    /// are recorded.
    pub run_folder: Option<PathBuf>,
    /// Whether the program counts on new device memory being zero.
    pub needs_zeros: bool,
    /// A clock that the program reads in place of the real one.
    pub clock: Option<Clock>,
    /// Whether the device reports another name and allocates at other addresses, to show which
    /// output depends on those.
    pub is_disguised: bool,
    /// If the sources have moved, as in a bundle: their folder according to the debug information,
    /// and their folder now.
    pub moved_sources: Option<[PathBuf; 2]>,
}

impl Settings {
    /// The JSON file that holds the settings, in the `folder` of a recording.
    pub fn file(folder: &Path) -> PathBuf {
        folder.join("settings.json")
    }
}
