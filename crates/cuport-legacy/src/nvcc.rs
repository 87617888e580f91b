//! The `nvcc` that takes old flags and old C++.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output};

use crate::flags::{Translated, translate};

/// Names a folder that remembers what has been said during one `cuport exec`.
pub(crate) const SAID_VARIABLE: &str = "CUPORT_SAID";

/// Setting a texture's attributes writes to a device variable's stand-in, as it is meant to; and an
/// `extern` one has always been its file's own. String literals were often passed as `char *`.
const QUIET: &str = "--diag-suppress=20091,20092,20094,20044,2464";
/// What compilers of the time let pass. Each caller stays on the stack, for a finding to name.
const LENIENT: &str = "-Xcompiler=-g1,-fno-optimize-sibling-calls,-fno-strict-aliasing,-fcommon,-Wno-narrowing,-Wno-write-strings";

fn say_once(text: &str) {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let folder = env::var_os(SAID_VARIABLE);
    if folder.is_none_or(|folder| {
        File::create_new(Path::new(&folder).join(hasher.finish().to_string())).is_ok()
    }) {
        eprintln!("cuport: {text}");
    }
}

pub(crate) fn run(tools: &Path, nvcc: &Path, given: &[OsString]) -> io::Result<i32> {
    // nvcc hands its arguments to a shell.
    if let Some(odd) = given.iter().find(|word| {
        word.as_encoded_bytes().iter().any(|byte| b"`$".contains(byte)) && Path::new(word).exists()
    }) {
        return Err(io::Error::other(format!(
            "nvcc cannot take a path with $ or ` in it; rename {}",
            odd.display()
        )));
    }
    let Translated { arguments, changed, links } = translate(given);
    for flag in changed {
        say_once(&format!(
            "nvcc's `{flag}` is translated: this builds 64-bit code with PTX, which runs on any GPU since 2018"
        ));
    }
    let attempt = |more: &[&str]| {
        let mut command = Command::new(nvcc);
        command
            .arg("-ccbin")
            .arg(tools.join("host/g++"))
            .args([QUIET, LENIENT])
            .args(&arguments)
            .arg("-I")
            .arg(tools.join("include"));
        if links {
            command.args(["-cudart=shared", "-L"]).arg(tools.join("lib"));
        }
        command.args(more).output()
    };
    let mentions =
        |output: &Output, text: &str| String::from_utf8_lossy(&output.stderr).contains(text);

    let (mut output, mut more) = (attempt(&[])?, Vec::new());
    // C++17 has taken `register` and exception lists away, and added names such as `byte`.
    if !output.status.success()
        && mentions(&output, "error")
        && !mentions(&output, "No such file")
        && !given.iter().any(|word| word.to_string_lossy().contains("-std"))
    {
        let older = ["-std=c++14", "-Xcompiler=-fpermissive"];
        if let Some(built) = Some(attempt(&older)?).filter(|built| built.status.success()) {
            say_once("a file that is not valid C++17 is built as lenient C++14");
            (output, more) = (built, older.into());
        }
    }
    // An optimiser of today takes the end of such a function for unreachable, and the program crashes.
    if output.status.success() && mentions(&output, "-Wreturn-type") {
        say_once("a function lacks its `return`, so its file's host code is not optimised");
        more.push("-O0");
        // Even so, GCC 13 and clang put a trap there. Each knows only its own flag against that.
        more.extend(
            ["-Xcompiler=-fno-unreachable-traps", "-Xcompiler=-fno-strict-return"]
                .into_iter()
                .find(|flag| {
                    let mut host = Command::new(tools.join("host/g++"));
                    host.args([
                        &flag["-Xcompiler=".len()..],
                        "-fsyntax-only",
                        "-xc++",
                        "/dev/null",
                    ]);
                    host.output().is_ok_and(|output| output.status.success())
                }),
        );
        output = attempt(&more)?;
    }
    io::stdout().write_all(&output.stdout)?;
    io::stderr().write_all(&output.stderr)?;
    Ok(output.status.code().unwrap_or(1))
}
