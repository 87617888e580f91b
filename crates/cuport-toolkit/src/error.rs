use std::io;
use std::path::{Path, PathBuf};

/// Why a tool could not be found or installed. Each message says how to put it right.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // The messages are the documentation.
pub enum Error {
    #[error(
        "{what} was not found (tried {tried}); run `cuport setup` to install it, or set {variable}"
    )]
    NotInstalled { what: &'static str, tried: String, variable: &'static str },
    #[error("{variable} is {value}, which holds no {expected}; correct the variable or unset it")]
    BadVariable { variable: &'static str, value: PathBuf, expected: &'static str },
    #[error(
        "the toolkit of {nvcc} is not usable: {problem}; set CUDA_HOME to a complete CUDA 12 or 13 \
         toolkit, or take this nvcc off PATH and run `cuport setup`"
    )]
    Unusable { nvcc: PathBuf, problem: String },
    #[error("no C++ compiler was found (tried CXX, g++ and c++); install g++")]
    NoHostCompiler,
    #[error(
        "nvcc {nvcc} takes none of this machine's C++ compilers ({tried}); install an older one \
         beside it, such as g++-12, or run `cuport setup` with micromamba on PATH"
    )]
    RefusedHostCompiler { nvcc: String, tried: String },
    #[error("`python3 -m pip` does not run; install Python 3 with pip (Debian: python3-pip)")]
    NoPip,
    #[error(
        "pip could not install {requirement}; check the network and the free disk space, or set \
         {variable}. pip said:\n{output}"
    )]
    Pip { requirement: &'static str, variable: &'static str, output: String },
    #[error(
        "kernels are compiled for a GPU by Rust {}, which is missing or incomplete ({tried}); {mend}",
        crate::RUST_VERSION
    )]
    NoGpuRust { tried: String, mend: &'static str },
    #[error(
        "{source_file} does not compile for the GPU ({cause}); install the rust-src of this very rustc"
    )]
    GpuCoreFailed { source_file: PathBuf, cause: String },
    #[error("the crate {name} is not beside {beside}; keep all of cuport's crates in one folder")]
    NoCrate { name: String, beside: PathBuf },
    #[error("there is no cache folder; set CUPORT_CACHE, XDG_CACHE_HOME or HOME")]
    NoCache,
    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },
}

impl Error {
    /// Makes the error for a failure to write `path`.
    pub fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }
}
