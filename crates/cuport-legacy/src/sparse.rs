//! The calls that cuSPARSE has removed. They are compiled when a program first needs them.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::Command;

use crate::generated::generated;
use crate::{libraries, probes};

pub(crate) const HEADERS: [&str; 2] = ["cusparse.h", "cusparse_v2.h"];

/// Fills the archive, and returns the flags with which both headers are cuport's.
pub(crate) fn prepare(tools: &Path) -> io::Result<Vec<OsString>> {
    let (archive, new) = (tools.join("lib/libcuport-sparse.a"), tools.join("lib/sparse.a"));
    let turn = File::create(tools.join("lib/sparse.lock"))?;
    turn.lock()?;
    let done = tools.join("lib/sparse.done");
    if !done.exists() {
        let mut nvcc = Command::new(tools.join("bin/nvcc"));
        nvcc.args(["-lib", "-O2", "--extended-lambda", "-Xcompiler=-fPIC", "-o"]).arg(&new);
        libraries::run(
            nvcc.arg(tools.join("include/cuport/sparse.cu")).env_remove(probes::VARIABLE),
        )?;
        fs::rename(new, archive)?;
        File::create(done)?;
    }
    let mut flags = Vec::new();
    for (header, first) in HEADERS.into_iter().zip(["", "#define CUPORT_SPARSE_V2\n"]) {
        let text = format!("{first}#include <cuport/sparse.h>\n");
        flags.extend(["-I".into(), generated(tools, header.as_ref(), text.as_bytes())?.into()]);
    }
    Ok(flags)
}
