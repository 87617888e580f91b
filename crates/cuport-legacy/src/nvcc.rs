//! The `nvcc` that takes old flags and old C++.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use crate::compiler::Compiler;
use crate::flags::{Translated, translate};
use crate::{inputs, libraries, say_once};

/// An `extern` device variable has always been its file's own. String literals were often passed as `char *`.
const QUIET: &str = "--diag-suppress=20044,2464";
/// The types and places of variables, for the checks on copies and for recording data.
const DEBUG_INFORMATION: &str = "-Xcompiler=-g2,-fno-var-tracking";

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
    let host = tools.join("host/g++");
    let mut all =
        vec!["-ccbin".into(), host.clone().into(), QUIET.into(), DEBUG_INFORMATION.into()];
    all.extend(inputs::arranged(&arguments, &libraries::header_folders(tools)?, tools)?);
    if links {
        all = libraries::with_shared_runtime(all, tools);
        all.extend(["-cudart=shared".into(), "-L".into(), tools.join("lib").into()]);
        all.extend(["-Xlinker=--wrap=system", libraries::SYSTEM_CALL].map(OsString::from));
    }
    Compiler { program: nvcc, arguments: all, host: (&host, "-Xcompiler="), tools }.run()
}
