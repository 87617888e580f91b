//! Stands between a program and CUDA, and records what comes back from the device.
//!
//! This library is preloaded in front of the real runtime or the emulator, so both are recorded by the same code. It can
//! also set the program's clocks.

mod allocations;
mod debug;
#[allow(unsafe_code, non_snake_case)]
// Exports C functions, and calls the real functions that they intercept.
mod hooks;
#[allow(unsafe_code)] // Reads the program's memory, and asks the dynamic loader.
mod process;
mod recorder;
mod rows;
mod sites;
mod source;
mod unwritten;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use cuport_data::{FOLDER_VARIABLE, Settings};

static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| env::var_os(FOLDER_VARIABLE).map(PathBuf::from));

static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let text = FOLDER.as_ref().and_then(|folder| fs::read(Settings::file(folder)).ok());
    text.and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default()
});
