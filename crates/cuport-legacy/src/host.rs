//! Stands in for the host compiler when nvcc calls it: once to preprocess a `.cu` file, and once to
//! compile that file's host code.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use crate::probes::{self, Pass};
use crate::{limits, rewrite, stand_ins};

/// The suffix of the file in which nvcc leaves the host code of a `.cu` file.
const HOST_HALF: &str = ".cudafe1.cpp";

/// Returns the exit status.
pub(crate) fn run(tools: &Path, compiler: &Path, arguments: &[OsString]) -> io::Result<i32> {
    match arguments.iter().find_map(|word| word.to_str()?.strip_suffix(HOST_HALF)) {
        Some(stem) if arguments.iter().all(|word| word != "-E") => {
            compile(compiler, arguments, stem)
        }
        _ => preprocess(tools, compiler, arguments),
    }
}

/// Runs the preprocessor and rewrites its output. The user's files stay as they are, and the line
/// markers keep errors at the user's lines.
fn preprocess(tools: &Path, compiler: &Path, arguments: &[OsString]) -> io::Result<i32> {
    let defines = |name: &str| {
        arguments.iter().any(|word| word.to_string_lossy().starts_with(&format!("-D{name}")))
    };
    let pass = (probes::are_wanted() && defines("__CUDACC__"))
        .then(|| if defines("__CUDA_ARCH__=") { Pass::Device } else { Pass::Host });
    let header = pass.map(|_| ["-include".into(), tools.join("include/cuport/probes.h")]);
    let status = Command::new(compiler).args(arguments).args(header.iter().flatten()).status()?;
    if let Some([_, output]) =
        arguments.array_windows().rfind(|[flag, _]| flag == "-o" && status.success())
    {
        let old = fs::read(output)?;
        let clean = rewrite::strays(&rewrite::foreign_bytes(&old));
        let text = rewrite::kernels(&clean);
        let new = rewrite::references(&text).map_or(text, Cow::Owned);
        let new = pass.map(|pass| probes::insert(&new, pass, tools)).map_or(new, Cow::Owned);
        if *new != *old {
            fs::write(output, new)?;
        }
    }
    Ok(status.code().unwrap_or(1))
}

/// Runs one of GCC's subprograms, as the `-wrapper` of a GCC that preprocesses in a separate step.
/// If the subprogram reads preprocessed source, `rewrite::strays` cleans that source first, and it
/// gets its probes.
pub(crate) fn step(tools: &Path, program: &Path, arguments: &[OsString]) -> io::Result<i32> {
    if let Some([_, input]) = arguments.array_windows().find(|[flag, _]| flag == "-fpreprocessed") {
        let clean = rewrite::strays(&fs::read(input)?);
        fs::write(
            input,
            if probes::are_wanted() { probes::insert(&clean, Pass::Plain, tools) } else { clean },
        )?;
    }
    Ok(Command::new(program).args(arguments).status()?.code().unwrap_or(1))
}

/// Checks that the device code fits a GPU, and compiles the host code with the additions from
/// `stand_ins`. The paths of nvcc's intermediate files for this source all start with `stem`.
fn compile(compiler: &Path, arguments: &[OsString], stem: &str) -> io::Result<i32> {
    let (ptx, stub) = (format!("{stem}.ptx"), format!("{stem}.cudafe1.stub.c"));
    if Path::new(&ptx).exists() && !limits::fits(ptx.as_ref())? {
        return Ok(1);
    }
    let plain = fs::read(&stub).unwrap_or_default();
    if let Some(seals) = stand_ins::seals(&String::from_utf8_lossy(&plain)) {
        fs::write(&stub, [&plain, seals.as_bytes()].concat())?;
        let output = Command::new(compiler).args(arguments).output()?;
        // The additions declare each device variable again, which can fail. That is no reason for
        // the build to fail, so the original stub is then compiled instead.
        if output.status.success() {
            return io::stderr().write_all(&output.stderr).map(|()| 0);
        }
        fs::write(&stub, plain)?;
    }
    Ok(Command::new(compiler).args(arguments).status()?.code().unwrap_or(1))
}
