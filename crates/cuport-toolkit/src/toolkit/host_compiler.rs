//! The C++ compiler that nvcc hands host code to. Each nvcc refuses the compilers that are newer
//! than itself.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::installers::{Attempts, output};
use crate::{Error, Install, Toolkit, store};

/// The GCC that is installed if none fits. Every toolkit from 12.0 on takes it, and its programs
/// run with the C++ library of any distribution since 2022.
const GCC: &str = "12";
const INSTALLED: &str = "bin/x86_64-conda-linux-gnu-g++";

/// Finds each program `name` on `PATH`, skipping the stand-ins that `cuport exec` puts first.
fn programs(name: impl AsRef<OsStr>) -> impl Iterator<Item = PathBuf> {
    let all = which::which_all(name).into_iter().flatten();
    all.filter(|path| !path.to_string_lossy().contains("/cuport-tools-"))
}

/// Finds the program `name` on `PATH`, skipping any stand-in that `cuport exec` has put before it.
pub fn program(name: impl AsRef<OsStr>) -> Option<PathBuf> {
    programs(name).next()
}

/// The machine's C++ compilers, the preferred ones first.
pub fn host_compilers() -> impl Iterator<Item = PathBuf> {
    let numbered = (8..=20).rev().map(|major| OsString::from(format!("g++-{major}")));
    let names = ["g++", "c++"].map(OsString::from).into_iter().chain(numbered);
    env::var_os("CXX").into_iter().chain(names).chain(["clang++".into()]).flat_map(programs)
}

impl Toolkit {
    /// Whether nvcc takes `compiler`. The error is the reason that its headers give.
    pub fn takes(&self, compiler: &Path) -> Result<(), String> {
        let mut preprocess = Command::new(compiler);
        preprocess
            .args(["-E", "-xc++", "-D__CUDACC__"])
            .arg(self.include().join("crt/host_config.h"));
        // A user who has told nvcc to take any compiler keeps the one that they have.
        let flags = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"].map(env::var);
        if flags.iter().flatten().any(|flags| flags.contains("allow-unsupported-compiler")) {
            preprocess.arg("-D__NV_NO_HOST_COMPILER_CHECK");
        }
        output(&mut preprocess).map(drop).map_err(|reason| {
            let said = reason.split_once("-- ").map_or(&*reason, |(_, said)| said);
            said.split(" The nvcc flag").next().unwrap_or(said).to_owned()
        })
    }

    /// The first of [`host_compilers`] that nvcc takes, or else a GCC from conda-forge in the cache.
    pub fn host_compiler(&self, install: Install<'_>) -> Result<PathBuf, Error> {
        let mut refusal = None;
        for compiler in host_compilers() {
            match self.takes(&compiler) {
                Ok(()) => return Ok(compiler),
                Err(reason) => {
                    _ = refusal.get_or_insert(format!("{}: {reason}", compiler.display()))
                }
            }
        }
        let refusal = refusal.ok_or(Error::NoHostCompiler)?;
        let refused =
            |tried: String| Error::RefusedHostCompiler { nvcc: self.version().into(), tried };
        let (cache, entry) = (store::cache()?, format!("gcc-{GCC}"));
        if matches!(install, Install::Never) && !cache.join(&entry).is_dir() {
            return Err(refused(refusal));
        }
        let folder = store::folder(&cache, &entry, |folder| {
            let what = format!("nvcc takes no compiler of this machine, so installing GCC {GCC}");
            install.announce(&what, &cache.join(&entry));
            let (mut attempts, package) = (Attempts::default(), format!("gxx_impl_linux-64={GCC}"));
            match attempts.conda(&folder.join("prefix"), &[package], INSTALLED) {
                true => Ok(()),
                false => Err(refused(format!(
                    "{refusal}; {}",
                    attempts.reasons("there is no micromamba")
                ))),
            }
        })?;
        Ok(folder.join("prefix").join(INSTALLED))
    }
}
