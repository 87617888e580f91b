//! Tests that run the `cuport` command as its users do. They form one test binary, so that linking
//! is needed only once.

mod bindings;
mod builds;
mod compilers;
mod constructs;
mod cores;
mod data;
mod drafted_ports;
mod drafts;
mod exports;
mod findings;
mod first_case;
mod guest;
mod hardware;
mod inherited;
mod kernels;
mod libraries;
mod makefiles;
mod mutation;
mod new;
mod old_gpu;
mod random_c;
mod released;
mod run;
mod setup;
mod update;
mod verdicts;
mod window;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

#[derive(Debug)]
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

fn cuport() -> Command {
    Command::new(env!("CARGO_BIN_EXE_cuport"))
}

fn ran(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        status: output.status.code().unwrap(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

/// A path in the workspace.
fn workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path).canonicalize().unwrap()
}

/// Checks each `.cu` file of `folder`, and panics with all the failures together. Returns the
/// number of files.
fn each_program(folder: &Path, check: impl Fn(&Path) -> Result<(), String> + Sync) -> usize {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let programs: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|ending| ending == "cu")).collect();
    let failures = programs
        .par_iter()
        .filter_map(|path| Some(format!("{}: {}\n", path.display(), check(path).err()?)));
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "{failures}");
    programs.len()
}

/// A temporary folder, with a space in its name, that holds these files.
fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("old code").tempdir().unwrap();
    for (name, text) in files {
        cuport_toolkit::store::write(&folder.path().join(name), text.as_bytes()).unwrap();
    }
    folder
}

/// Runs a shell script in `folder` under `cuport exec`.
fn exec(folder: &tempfile::TempDir, script: &str) -> Ran {
    ran(cuport().current_dir(folder).args(["exec", "--on", "emu", "--", "sh", "-c", script]))
}

impl Ran {
    /// Asserts the exit status, and that stderr contains each of `parts`. Returns stdout.
    #[track_caller]
    fn ended(&self, status: i32, parts: &[&str]) -> &str {
        assert!(
            self.status == status && parts.iter().all(|part| self.stderr.contains(part)),
            "{self:?}\n{}",
            self.stderr
        );
        &self.stdout
    }
}
