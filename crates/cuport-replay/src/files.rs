//! The files through which `cuport replay` and the emulator communicate. They last only for one
//! run.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io, process};

use cuport_data::{Signature, Tolerance};
use serde::{Deserialize, Serialize};

use crate::{Hint, Port};

const PLAN: &str = "plan";
const OUTCOME: &str = "outcome";

/// What is to be replayed.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// The program's own kernels, each with the instances of the Rust kernel that may replace it.
    pub kernels: Vec<(Signature, Vec<Port>)>,
    /// The tolerance of the case that is being run.
    pub tolerance: Option<Tolerance>,
    /// The library that runs the port's kernels on the CPU back end.
    pub native: Option<PathBuf>,
    /// For each kernel, how many more searches for derived inputs are wanted.
    pub searches: Vec<u32>,
}

/// What one process has done.
#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    /// One tally for each kernel, in the order of their first launches.
    pub tallies: Vec<LaunchCounts>,
    /// While a port runs, the index of its tally and a deadline that allows far more time than the
    /// original took. If the program ends badly after the deadline, the port is blamed.
    pub running: Option<(usize, SystemTime)>,
}

/// The launches of one kernel.
#[derive(Default, Serialize, Deserialize)]
pub struct LaunchCounts {
    /// The kernel's index in the plan, or `None` for a library's kernel.
    pub planned: Option<usize>,
    /// The kernel's name in C++.
    pub name: String,
    /// How many times the kernel was launched.
    pub launches: u64,
    /// How many launches were replayed and gave an equal result.
    pub equal: u64,
    /// How many of those were equal on the CPU back end too.
    pub equal_on_cpu: u64,
    /// Whether one of them has proved something. If none has, `void` says why.
    pub has_proof: bool,
    /// Why an equal launch has proved nothing.
    pub void: Option<String>,
    /// What the equal launches have reached, once there is one.
    pub reach: Option<Unreached>,
    /// Whether a launch that did not match was ignored, because the original had a finding in it
    /// and so has no single right result.
    pub has_open_result: bool,
    /// The arrays that a launch has passed both to be read and to be written, if the port was equal all the same.
    pub overlaps: Vec<Hint>,
    /// How many bytes of memory have been copied for this kernel's replays.
    pub copied: u64,
    /// The failure or the obstacle after which the kernel is no longer replayed.
    pub verdict: Option<Verdict>,
}

/// The lines of a kernel and of its port that have not been reached, each as `name:line`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Unreached {
    /// The lines that no launch of the program has reached.
    pub by_launches: [Vec<String>; 2],
    /// Those of them that no derived input has reached either.
    pub by_all: [Vec<String>; 2],
    /// How many searches for derived inputs there have been.
    pub searches: u32,
    /// How many derived inputs were compared, and were equal.
    pub derived: u64,
}

/// Why a kernel does not pass.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Verdict {
    /// The kernel cannot be replayed, for this reason.
    Skipped(String),
    /// The port is wrong. This holds the lines of the message, headline first, and the possible
    /// causes.
    Failed(Vec<String>, Vec<Hint>),
}

impl Plan {
    /// Writes the plan into `folder`, where the emulator reads it.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        fs::write(folder.join(PLAN), serde_json::to_vec(self)?)
    }

    pub(crate) fn read(folder: &Path) -> io::Result<Self> {
        Ok(serde_json::from_slice(&fs::read(folder.join(PLAN))?)?)
    }
}

impl Outcome {
    pub(crate) fn write(&self, folder: &Path) -> io::Result<()> {
        let scratch = folder.join(process::id().to_string());
        fs::write(&scratch, serde_json::to_vec(self)?)?;
        fs::rename(&scratch, scratch.with_extension(OUTCOME))
    }

    /// Reads the outcomes that all processes have written into `folder`.
    pub fn read_all(folder: &Path) -> io::Result<Vec<Self>> {
        let mut paths =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|ending| ending == OUTCOME));
        paths.sort();
        paths.iter().map(|path| Ok(serde_json::from_slice(&fs::read(path)?)?)).collect()
    }
}
