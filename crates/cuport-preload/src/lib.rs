//! Carries the emulator as a shared library, and starts programs on it.
//!
//! This crate is a part of cuport, and its interface is not stable.
#![forbid(unsafe_code)]

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use cuport_finding::journal::{self, Report};
use cuport_finding::map::Map;
use cuport_toolkit::{Error, prepend, store};
use tempfile::TempDir;

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library"));

const NAME: &str = "libcuport.so";
/// The libraries that it stands in for.
const ALIASES: [&str; 4] = ["libcudart.so.12", "libcudart.so.13", "libcuda.so", "libcuda.so.1"];

/// One run on the emulator, of a program and of all that it starts.
pub struct Emulation {
    libraries: PathBuf,
    journal: TempDir,
    /// Whether the program carries on after a fault.
    pub keep_going: bool,
    /// Whether [`map`](Self::map) is wanted even if nothing is found.
    pub draws: bool,
}

impl Emulation {
    /// Unpacks the library into the cache, unless it is there.
    pub fn new() -> Result<Self, Error> {
        let mut hasher = DefaultHasher::new();
        LIBRARY.hash(&mut hasher);
        let name = format!("emulator-{:016x}", hasher.finish());
        let libraries = store::folder(&store::cache()?, &name, |folder| {
            store::write(&folder.join(NAME), LIBRARY)?;
            ALIASES
                .iter()
                .try_for_each(|alias| symlink(NAME, folder.join(alias)))
                .map_err(Error::writing(folder))
        })?;
        let journal = tempfile::tempdir().map_err(Error::writing(&env::temp_dir()))?;
        Ok(Self { libraries, journal, keep_going: false, draws: false })
    }

    /// Makes `command` use the emulator in place of CUDA.
    pub fn apply(&self, command: &mut Command) {
        // Preloading wins over a program's own run path. It cannot take a path with a space.
        let path = self.libraries.join(NAME);
        let preloaded = if path.as_os_str().as_encoded_bytes().contains(&b' ') {
            Path::new(NAME)
        } else {
            &path
        };
        prepend(command, "LD_PRELOAD", preloaded.as_os_str());
        prepend(command, "LD_LIBRARY_PATH", self.libraries.as_os_str());
        command.env(journal::FOLDER_VARIABLE, self.journal());
        for (name, wanted) in
            [(journal::KEEP_GOING_VARIABLE, self.keep_going), (journal::MAP_VARIABLE, self.draws)]
        {
            if wanted {
                command.env(name, "1")
            } else {
                command.env_remove(name)
            };
        }
    }

    /// The temporary folder in which the programs leave what they find.
    pub fn journal(&self) -> &Path {
        self.journal.path()
    }

    /// What has been found.
    pub fn report(&self) -> Report {
        Report::read(self.journal())
    }

    /// Memory at the fault, or else at the last launch.
    pub fn map(&self) -> Option<Map> {
        journal::map(self.journal())
    }
}
