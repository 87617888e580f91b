//! Builds old programs, and their Makefiles, with today's nvcc.
//!
//! This crate puts stand-ins in front of nvcc and the host compilers: scripts that call back into
//! the program that uses the crate. That program therefore has to call [`stand_in`] first of all.
//!
//! This crate is a part of cuport, and its interface is not stable.
#![forbid(unsafe_code)]

mod compiler;
mod declarations;
mod flags;
mod fortran;
mod generated;
mod host;
mod includes;
mod inputs;
mod lenient;
mod libraries;
mod limits;
mod messages;
mod nvcc;
mod probes;
mod rewrite;
mod sparse;
mod stand_ins;
mod tools;

use std::ffi::OsString;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, process};

pub use declarations::{Declaration, declarations};
pub use fortran::{compile_fortran, is_fortran};
pub use messages::is_about_a_comment;
pub use probes::VARIABLE as PROBES_VARIABLE;
pub use tools::Tools;

/// The first argument of a call from one of the scripts in [`Tools`].
const MARK: &str = "--cuport-stand-in";
/// The environment variable that names a folder with an entry for each remark printed so far, so
/// that one `cuport exec` prints each remark only once.
const SAID_VARIABLE: &str = "CUPORT_SAID";

fn pattern(text: &str) -> regex::bytes::Regex {
    regex::bytes::Regex::new(text).expect("a valid pattern")
}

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

/// If this process has been started as nvcc or as a host compiler, does that work and exits.
pub fn stand_in() {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let status = match &arguments[..] {
        [mark, role, tools, real, rest @ ..] if mark == MARK && role == "nvcc" => {
            nvcc::run(Path::new(tools), Path::new(real), rest)
        }
        [mark, role, tools, real, rest @ ..] if mark == MARK && role == "lenient" => {
            lenient::run(Path::new(tools), real, rest)
        }
        [mark, role, tools, real, rest @ ..] if mark == MARK && role == "step" => {
            host::step(Path::new(tools), Path::new(real), rest)
        }
        [mark, _, tools, real, rest @ ..] if mark == MARK => {
            host::run(Path::new(tools), Path::new(real), rest)
        }
        _ => return,
    };
    process::exit(status.unwrap_or_else(|error| {
        eprintln!("cuport: the compiler could not be run: {error}");
        1
    }));
}

/// Returns the `sources` that no other source includes. Old programs often `#include` the file of
/// their kernels, which must not be compiled a second time.
pub fn translation_units(sources: &[PathBuf]) -> Vec<PathBuf> {
    let include = pattern(r#"(?m-u)^\s*#\s*include\s*["<](?:[^">]*[/\\])?([^">/\\]+)[">]"#);
    let texts: Vec<Vec<u8>> = sources.iter().filter_map(|source| fs::read(source).ok()).collect();
    let included: Vec<&[u8]> = texts
        .iter()
        .flat_map(|text| include.captures_iter(text))
        .map(|found| found.extract::<1>().1[0])
        .collect();
    let is_unit = |source: &&PathBuf| {
        let name = source.file_name().unwrap_or_default().as_encoded_bytes();
        sources.len() == 1 || !included.iter().any(|other| other.eq_ignore_ascii_case(name))
    };
    sources.iter().filter(is_unit).cloned().collect()
}
