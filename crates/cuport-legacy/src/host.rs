//! The host compiler as nvcc calls it: once to preprocess, and once to compile the host's half.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use crate::{limits, rewrite, stand_ins};

/// The ending of the file in which nvcc leaves the host's half of a `.cu` file.
const HOST_HALF: &str = ".cudafe1.cpp";

/// Returns the exit status.
pub(crate) fn run(compiler: &Path, arguments: &[OsString]) -> io::Result<i32> {
    match arguments.iter().find_map(|word| word.to_str()?.strip_suffix(HOST_HALF)) {
        Some(stem) if arguments.iter().all(|word| word != "-E") => {
            compile(compiler, arguments, stem)
        }
        _ => preprocess(compiler, arguments),
    }
}

/// Rewrites what the preprocessor puts out. The user's files stay as they are, and the line markers
/// keep errors at the user's lines.
fn preprocess(compiler: &Path, arguments: &[OsString]) -> io::Result<i32> {
    let status = Command::new(compiler).args(arguments).status()?;
    if let Some([_, output]) =
        arguments.array_windows().rfind(|[flag, _]| flag == "-o" && status.success())
    {
        let old = fs::read(output)?;
        let clean = rewrite::strays(&old);
        let text = rewrite::kernels(&clean);
        let new = rewrite::references(&text).map_or(text, Cow::Owned);
        if *new != *old {
            fs::write(output, new)?;
        }
    }
    Ok(status.code().unwrap_or(1))
}

/// One of the programs that GCC starts, where it has been told to preprocess in a step of its own.
pub(crate) fn step(program: &Path, arguments: &[OsString]) -> io::Result<i32> {
    if let Some([_, input]) = arguments.array_windows().find(|[flag, _]| flag == "-fpreprocessed") {
        fs::write(input, rewrite::strays(&fs::read(input)?))?;
    }
    Ok(Command::new(program).args(arguments).status()?.code().unwrap_or(1))
}

/// nvcc's files for one source share `stem`.
fn compile(compiler: &Path, arguments: &[OsString], stem: &str) -> io::Result<i32> {
    let (ptx, stub) = (format!("{stem}.ptx"), format!("{stem}.cudafe1.stub.c"));
    if Path::new(&ptx).exists() && !limits::fits(ptx.as_ref())? {
        return Ok(1);
    }
    let plain = fs::read(&stub).unwrap_or_default();
    if let Some(seals) = stand_ins::seals(&String::from_utf8_lossy(&plain)) {
        fs::write(&stub, [&plain, seals.as_bytes()].concat())?;
        let output = Command::new(compiler).args(arguments).output()?;
        // A variable that cannot be declared again is no reason for a build to fail.
        if output.status.success() {
            return io::stderr().write_all(&output.stderr).map(|()| 0);
        }
        fs::write(&stub, plain)?;
    }
    Ok(Command::new(compiler).args(arguments).status()?.code().unwrap_or(1))
}
