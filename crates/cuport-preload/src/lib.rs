//! Carries the emulator and the recorder as shared libraries, and starts programs on them.
//!
//! This crate is a part of cuport, and its interface is not stable.
#![forbid(unsafe_code)]

mod library;
mod recorder;
mod window;

use std::env;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use cuport_data::VARIATION_VARIABLE;
use cuport_finding::journal::{self, OnError, Report};
use cuport_finding::map::Map;
use cuport_toolkit::{Error, Install, Toolkit};
use tempfile::TempDir;

use crate::library::Library;
pub use crate::recorder::Recorder;
pub use crate::window::Window;

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/emulator"));

static PTXAS: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    Toolkit::find(Install::Never).ok().map(|toolkit| toolkit.nvcc().with_file_name("ptxas"))
});

/// The names of the NVIDIA libraries that the emulator replaces.
const ALIASES: [&str; 9] = [
    "libcudart.so.12",
    "libcudart.so.13",
    "libcuda.so",
    "libcuda.so.1",
    "libcublas.so.12",
    "libcublas.so.13",
    "libcufft.so.11",
    "libcufft.so.12",
    "libcurand.so.10",
];

/// One run on the emulator, of a program and of all that it starts.
pub struct Emulation {
    /// The emulator, and the window library, which copies buffers between the emulator and OpenGL.
    libraries: [Library; 2],
    journal: TempDir,
    /// What the program does after a fault.
    pub on_error: OnError,
    /// Whether [`map`](Self::map) is wanted even if nothing is found.
    pub draws: bool,
    /// The cores that the emulator may use, if not all.
    pub threads: Option<NonZeroU16>,
    /// The folder of a plan for `cuport replay`.
    pub replay: Option<PathBuf>,
    /// The index of the [`Variation`](cuport_data::Variation) to run, if not the plain execution.
    pub variation: Option<usize>,
}

impl Emulation {
    /// Unpacks both libraries into the cache, unless they are there, and makes a folder for the
    /// journal.
    pub fn new() -> Result<Self, Error> {
        let libraries = [Library::unpack("emulator", LIBRARY, &ALIASES)?, window::library()?];
        let journal = tempfile::tempdir().map_err(Error::writing(&env::temp_dir()))?;
        Ok(Self {
            libraries,
            journal,
            on_error: OnError::Stop,
            draws: false,
            threads: None,
            replay: None,
            variation: None,
        })
    }

    /// Makes `command` use the emulator in place of CUDA.
    pub fn apply(&self, command: &mut Command) {
        self.libraries.iter().for_each(|library| library.preload(command));
        command.env(journal::FOLDER_VARIABLE, self.journal());
        command.env_remove(journal::REPLAY_VARIABLE).env_remove(VARIATION_VARIABLE);
        command.envs(self.variation.map(|index| (VARIATION_VARIABLE, index.to_string())));
        command.envs(self.replay.iter().map(|folder| (journal::REPLAY_VARIABLE, folder)));
        command.envs(self.threads.map(|count| (journal::THREADS_VARIABLE, count.to_string())));
        command.env(journal::ON_ERROR_VARIABLE, format!("{:?}", self.on_error));
        command
            .env_remove(journal::MAP_VARIABLE)
            .envs(self.draws.then_some((journal::MAP_VARIABLE, "1")));
        command.envs(PTXAS.iter().map(|path| (journal::PTXAS_VARIABLE, path)));
    }

    /// The temporary folder in which the programs leave what they find.
    pub fn journal(&self) -> &Path {
        self.journal.path()
    }

    /// What has been found.
    pub fn report(&self) -> Report {
        Report::read(self.journal())
    }

    /// Whether a kernel has been launched.
    pub fn has_launched(&self) -> bool {
        journal::has_launched(self.journal())
    }

    /// The map of memory at the fault, or else at the last launch.
    pub fn map(&self) -> Option<Map> {
        journal::map(self.journal())
    }
}
