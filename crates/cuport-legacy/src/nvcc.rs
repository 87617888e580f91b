//! The `nvcc` that takes old flags and old C++.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use crate::compiler::Compiler;
use crate::flags::{Translated, translate};
use crate::{inputs, libraries, probes, say_once};

/// Silences two of nvcc's warnings. 20044 says that an `extern` device variable is private to its
/// file, as it has always been. 2464 is about passing a string literal as `char *`, which old code
/// often does.
const QUIET: &str = "--diag-suppress=20044,2464";
/// Makes the host compiler record the types and the locations of variables, which are needed to
/// check copies and to record data.
const DEBUG_INFORMATION: &str = "-Xcompiler=-g2,-fno-var-tracking";

pub(crate) fn run(tools: &Path, nvcc: &Path, given: &[OsString]) -> io::Result<i32> {
    // nvcc hands its arguments to a shell, which would expand a `$` or a backtick in a path.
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
        all.push("-Xlinker=--wrap=system".into());
        all.extend(libraries::ALWAYS.map(OsString::from));
    }
    Compiler {
        program: nvcc,
        arguments: all,
        host: (&host, "-Xcompiler="),
        tools,
        has_probes: probes::are_wanted(),
    }
    .run()
}
