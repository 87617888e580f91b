//! The Fortran that calls an old library.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const ENDINGS: [&str; 6] = ["f", "for", "f77", "f90", "f95", "f03"];

/// Whether the file's name ends as that of a Fortran source does.
pub fn is_fortran(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ENDINGS.iter().any(|it| ending.eq_ignore_ascii_case(it)))
}

/// Compiles `sources` into `folder` with gfortran, and returns the arguments that link them.
pub fn compile_fortran(sources: &[PathBuf], folder: &Path) -> Result<Vec<OsString>, String> {
    let run = |command: &mut Command| {
        command.output().map_err(|cause| {
            format!("cannot start gfortran ({cause}); install it, as with `apt install gfortran`")
        })
    };
    let object = |index: usize| folder.join(format!("fortran-{index}.o"));
    // A source compiles only after those whose modules it uses.
    let mut pending = Vec::from_iter(0..sources.len());
    while !pending.is_empty() {
        let (mut failed, mut messages) = (Vec::new(), Vec::new());
        for &index in &pending {
            let mut gfortran = Command::new("gfortran");
            gfortran.args(["-O2", "-g", "-fPIC", "-std=legacy", "-c", "-J"]).arg(folder);
            let output = run(gfortran.arg(&sources[index]).arg("-o").arg(object(index)))?;
            if !output.status.success() {
                failed.push(index);
                messages.extend(output.stderr);
            }
        }
        if failed == pending {
            return Err(format!(
                "the Fortran did not build:\n{}",
                String::from_utf8_lossy(&messages)
            ));
        }
        pending = failed;
    }
    let mut arguments = Vec::from_iter((0..sources.len()).map(|index| object(index).into()));
    if !sources.is_empty() {
        let found = run(Command::new("gfortran").arg("-print-file-name=libgfortran.so"))?;
        arguments.push(String::from_utf8_lossy(&found.stdout).trim_end().into());
    }
    Ok(arguments)
}
