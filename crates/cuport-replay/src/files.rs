//! What the command and the emulator tell each other. The files last only as long as one run.

use std::path::Path;
use std::time::SystemTime;
use std::{fs, io, process};

use cuport_data::{Signature, Tolerance};
use cuport_finding::Place;
use serde::{Deserialize, Serialize};

use crate::{Hint, Port};

const PLAN: &str = "plan";
const OUTCOME: &str = "outcome";

/// What is to be replayed.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// The program's own kernels, each with those of the port that may stand for it.
    pub kernels: Vec<(Signature, Vec<Port>)>,
    /// That of the case.
    pub tolerance: Tolerance,
}

/// What one process has done.
#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    /// In the order of their first launches.
    pub tallies: Vec<Tally>,
    /// The tally of the kernel whose port is running, and when that will have taken far longer than its original.
    pub running: Option<(usize, SystemTime)>,
    /// The first call from each place, in their order.
    pub steps: Vec<Step>,
    /// Whether there were more such places than are kept.
    pub has_more_steps: bool,
}

/// The launches of one kernel.
#[derive(Serialize, Deserialize)]
pub struct Tally {
    /// Its index in the plan, unless it is a library's.
    pub planned: Option<usize>,
    /// Its name in C++.
    pub name: String,
    /// How many there were.
    pub launches: u64,
    /// How many of them were replayed, and came out equal.
    pub equal: u64,
    /// Whether one was passed over because the original had a finding in it.
    pub has_open_result: bool,
    /// The bytes of memory that were copied for that.
    pub copied: u64,
    /// What has ended its replays.
    pub verdict: Option<Verdict>,
}

/// Why a kernel does not pass.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Verdict {
    /// With the reason.
    Skipped(String),
    /// With a headline and further lines, and what in the launch may be the cause.
    Failed(Vec<String>, Vec<Hint>),
}

/// A call of the host's.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Step {
    pub place: Option<Place>,
    /// How often it was made from there.
    pub times: u64,
    pub action: Action,
}

/// What a [`Step`] did the first time. Sizes are in bytes, and the host's memory has no address.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Action {
    Allocation {
        base: u64,
        size: u64,
    },
    Copy {
        to: Option<u64>,
        from: Option<u64>,
        size: u64,
    },
    Fill {
        to: u64,
        size: u64,
    },
    Launch {
        planned: Option<usize>,
        grid: [u32; 3],
        block: [u32; 3],
        shared: u32,
        given: Vec<Given>,
    },
}

/// An argument of one launch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Given {
    /// A parameter's value.
    Bytes(Vec<u8>),
    /// A variable, or what a pointer leads to up to the end of its allocation.
    #[allow(missing_docs)]
    Memory { address: u64, size: u64 },
    /// The texels, and the fields of `cuport_kernel::Sampler`.
    #[allow(missing_docs)]
    Texture { address: u64, size: u64, sampler: [u32; 9], is_half: bool },
    /// A pointer into no allocation, or 0 for what is not there at all.
    Nothing(u64),
}

impl Plan {
    /// Puts it where the emulator will look.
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

    /// Those of all processes.
    pub fn read_all(folder: &Path) -> io::Result<Vec<Self>> {
        let mut paths =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|ending| ending == OUTCOME));
        paths.sort();
        paths.iter().map(|path| Ok(serde_json::from_slice(&fs::read(path)?)?)).collect()
    }
}
