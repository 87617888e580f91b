//! `cargo xtask bench`.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::ensure;

use crate::cargo;

const EMULATOR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../bench/emulator.cu");

/// Builds the workspace's binaries with optimisation. Returns the paths of `cuport-bench` and of
/// the legacy program that it runs.
pub(crate) fn build() -> anyhow::Result<[PathBuf; 2]> {
    let own = env::current_exe()?;
    let built = cargo(&["build", "--release", "--workspace", "--exclude=xtask", "--bins"])?;
    ensure!(built == ExitCode::SUCCESS, "the benchmarks did not build");
    // xtask itself was built with `--release` too, so the binaries lie beside it.
    Ok(["cuport-bench", "vec3-tree-legacy"].map(|name| own.with_file_name(name)))
}

pub(crate) fn run(parts: Vec<String>, programs: Option<PathBuf>) -> anyhow::Result<ExitCode> {
    let [bench, _] = build()?;
    let (emulator, ports): (Vec<&String>, Vec<&String>) =
        parts.iter().partition(|part| *part == "emulator");
    if (parts.is_empty() || !ports.is_empty())
        && !Command::new(&bench)
            .args(ports)
            .args(programs.iter().flat_map(|folder| [OsStr::new("--programs"), folder.as_os_str()]))
            .status()?
            .success()
    {
        return Ok(ExitCode::FAILURE);
    }
    if parts.is_empty() || !emulator.is_empty() {
        println!("\nEmulator");
        let mut run = Command::new(bench.with_file_name("cuport"));
        let status = run.args(["run", "--on", "emu", EMULATOR]).status()?;
        ensure!(status.success(), "the emulator's benchmark failed");
    }
    Ok(ExitCode::SUCCESS)
}
