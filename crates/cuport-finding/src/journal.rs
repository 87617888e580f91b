//! How emulated processes tell the command that started them what they found.
//!
//! Each process appends lines of JSON to one shared file, the journal, so that a fault counts even
//! where a script or a test harness hides the exit status.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::map::Map;
use crate::{FAULT, Finding, UNSUPPORTED};

/// Names the folder that the journal is kept in.
pub const FOLDER_VARIABLE: &str = "CUPORT_JOURNAL";
/// Holds the name of an [`OnError`].
pub const ON_ERROR_VARIABLE: &str = "CUPORT_ON_ERROR";
/// The path of ptxas, which counts a kernel's registers.
pub const PTXAS_VARIABLE: &str = "CUPORT_PTXAS";
/// The number of cores that the emulator may use, if not all.
pub const THREADS_VARIABLE: &str = "CUPORT_THREADS";
/// Names the folder of a plan for `cuport replay`.
pub const REPLAY_VARIABLE: &str = "CUPORT_REPLAY";
/// If set, a map is saved at each launch. The map of the first finding is saved in any case.
pub const MAP_VARIABLE: &str = "CUPORT_MAP";

const ENTRIES: &str = "entries";
const LAUNCHED: &str = "launched";

/// What a program does after a finding that is an error.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OnError {
    /// It ends.
    #[default]
    Stop,
    /// It goes on unless a GPU would end the kernel, and its status is 86 in the end.
    GoPast,
    /// It goes on as it would on a GPU.
    KeepGoing,
}

impl OnError {
    /// The one that [`ON_ERROR_VARIABLE`] names.
    pub fn from_environment() -> Self {
        let name = std::env::var(ON_ERROR_VARIABLE).unwrap_or_default();
        [Self::GoPast, Self::KeepGoing]
            .into_iter()
            .find(|it| format!("{it:?}") == name)
            .unwrap_or_default()
    }
}

/// One line of the journal.
#[derive(Serialize, Deserialize)]
pub enum Entry {
    /// A bug in the program.
    Finding(Box<Finding>),
    /// Something that the emulator lacks.
    Unsupported(String),
}

/// Adds an entry in a single write.
pub fn append(folder: &Path, entry: &Entry) -> io::Result<()> {
    let line = serde_json::to_string(entry)? + "\n";
    OpenOptions::new()
        .create(true)
        .append(true)
        .open(folder.join(ENTRIES))?
        .write_all(line.as_bytes())
}

/// Notes that a kernel has been launched.
pub fn note_launch(folder: &Path) -> io::Result<()> {
    fs::write(folder.join(LAUNCHED), "")
}

/// Whether any process has launched a kernel.
pub fn has_launched(folder: &Path) -> bool {
    folder.join(LAUNCHED).exists()
}

/// Saves the map of a fault or of a launch, replacing the previous map of the same sort.
pub fn keep_map(folder: &Path, map: &Map, at_fault: bool) -> io::Result<()> {
    let scratch = folder.join(std::process::id().to_string());
    fs::write(&scratch, serde_json::to_vec(map)?)?;
    fs::rename(scratch, folder.join(if at_fault { "fault" } else { "launch" }))
}

/// The map at the fault, or else at the last launch.
pub fn map(folder: &Path) -> Option<Map> {
    serde_json::from_slice(
        &fs::read(folder.join("fault")).or_else(|_| fs::read(folder.join("launch"))).ok()?,
    )
    .ok()
}

/// Everything in a journal. `--report` writes this.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    format: u32,
    /// In the order in which they were found.
    pub findings: Vec<Finding>,
    /// What the emulator lacked.
    pub unsupported: Vec<String>,
}

impl Default for Report {
    fn default() -> Self {
        Self { format: 1, findings: Vec::new(), unsupported: Vec::new() }
    }
}

impl Report {
    /// Reads the journal in `folder`. The report is empty if nothing was found.
    pub fn read(folder: &Path) -> Self {
        let mut report = Self::default();
        for line in fs::read_to_string(folder.join(ENTRIES)).unwrap_or_default().lines() {
            match serde_json::from_str(line) {
                Ok(Entry::Finding(finding)) => report.findings.push(*finding),
                Ok(Entry::Unsupported(what)) => report.unsupported.push(what),
                // A process was killed as it wrote.
                Err(_) => {}
            }
        }
        report
    }

    /// The exit status that takes the place of the program's own.
    pub fn status(&self) -> Option<u8> {
        let fault = self.findings.iter().any(|finding| !finding.kind.is_warning()).then_some(FAULT);
        fault.or((!self.unsupported.is_empty()).then_some(UNSUPPORTED))
    }
}

/// The message for something that the emulator lacks.
pub fn unsupported(what: &str) -> String {
    format!(
        "error: the emulator does not support {what}\n  = note: the program may well be fine; run it on a GPU to find out\n"
    )
}
