//! Has a program record what it brings back from the device.

use std::process::Command;
use std::{env, io};

use cuport_data::{FOLDER_VARIABLE, Recording, Settings, TRANSFERS_VARIABLE};
use cuport_toolkit::{Error, store};
use tempfile::TempDir;

use crate::library::Library;

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recorder"));

/// The recording of one run, in a temporary folder.
pub struct Recorder(TempDir);

impl Recorder {
    /// Makes `command` record into a new folder. A Rust port needs no library for that, since
    /// `cuport-device` records. With `settings`, the recorder is preloaded too, which records a
    /// legacy program and sets its clocks. It has to come in front of the emulator, so call this after
    /// [`Emulation::apply`](crate::Emulation::apply).
    pub fn apply(
        command: &mut Command,
        wants_transfers: bool,
        settings: Option<&Settings>,
    ) -> Result<Self, Error> {
        let folder = tempfile::tempdir().map_err(Error::writing(&env::temp_dir()))?;
        if let Some(settings) = settings {
            let file = Settings::file(folder.path());
            let text = serde_json::to_vec(settings)
                .map_err(|cause| Error::writing(&file)(cause.into()))?;
            store::write(&file, &text)?;
            Library::unpack("recorder", LIBRARY, &[])?.preload(command);
        }
        command.env(FOLDER_VARIABLE, folder.path()).env_remove(TRANSFERS_VARIABLE);
        command.envs(wants_transfers.then_some((TRANSFERS_VARIABLE, "1")));
        Ok(Self(folder))
    }

    /// Opens the recording and deletes its folder. The [`Recording`] keeps its files open, so it stays
    /// readable.
    pub fn finish(self) -> io::Result<Recording> {
        Recording::open(self.0.path())
    }
}
