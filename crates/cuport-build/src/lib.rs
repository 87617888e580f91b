//! The build script of a sample crate.
//!
//! ```no_run
//! cuport_build::Sample::new("legacy/struct_copy.cu")
//!     .bind("legacy/point.h", &["Point", "InputStruct"])
//!     .kernels("kernels")
//!     .build();
//! ```
//!
//! | from | to |
//! |---|---|
//! | the legacy program | linked into the `#![no_main]` binary `<package>-legacy` |
//! | `faults/NAME.cu` beside it | the program `$OUT_DIR/faults/NAME` |
//! | the modules named with [`kernels`](Sample::kernels) | PTX for each `#[kernel]` in them |
//! | `kernels/NAME.cu` | `$OUT_DIR/NAME.ptx`, for `#[kernels("NAME")]` |
//! | the bound types | `$OUT_DIR/bindings.rs`, with `cuport_device::Flat` or `CType` derived |
//!
//! Tools are downloaded only where `CUPORT_AUTO_INSTALL` is `1`. Rust kernels alone need no nvcc.

mod bindings;
mod layouts;
mod nvcc;
mod preprocessor;
mod recipe;
mod rust;
mod signatures;
mod stamp;

use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use cuport_toolkit::{Install, Toolkit, sources};

use crate::nvcc::Nvcc;

/// What the `cuport` command uses. None of it is stable.
#[doc(hidden)]
pub mod __private {
    pub use crate::recipe::Recipe;
    pub use crate::rust::{Compiled, compile_alone};
}

/// The folder of a crate's C++ kernels.
const KERNELS: &str = "kernels";
const BINDINGS: &str = "bindings.rs";
/// The environment variables that choose the tools. A change to one makes the build run again.
const VARIABLES: [&str; 4] = ["CUDA_HOME", "LIBCLANG_PATH", "CUPORT_CACHE", "CXX"];

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Toolkit(#[from] cuport_toolkit::Error),
    #[error("{0}")]
    Cc(#[from] cc::Error),
    #[error("bindgen cannot read the headers: {0}")]
    Bindgen(#[from] bindgen::BindgenError),
    #[error("bindgen wrote something that is not Rust: {0}")]
    Syntax(#[from] syn::Error),
    #[error("nvcc wrote PTX that cuport cannot read: {0}")]
    Ptx(#[from] cuport_syntax::ptx::SyntaxError),
    #[error("{0} is not set; call this from a build script")]
    NoCargo(&'static str),
    #[error("{0}: {1}")]
    Io(PathBuf, io::Error),
    #[error("{0} did not build; the compiler's messages are above")]
    Compile(PathBuf),
    #[error(
        "there is no src/{0}.rs or src/{0}/mod.rs; give `kernels` the name of a module that the crate's root declares"
    )]
    NoModule(String),
    #[error("Rust kernels need the crate cuport-kernel; add it to [dependencies]")]
    NoKernelCrate,
    #[error("{0}")]
    Fortran(String),
    #[error("the kernels were not built for the GPU. cargo said:\n{0}")]
    Cargo(String),
}

impl Error {
    fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io(path.to_owned(), cause)
    }
}

/// What a sample crate builds. Paths are relative to the crate.
/// The default has kernels and bindings, but no legacy program.
#[derive(Debug, Clone, Default, Hash)]
pub struct Sample {
    sources: Vec<PathBuf>,
    callers: Vec<PathBuf>,
    flags: Vec<String>,
    headers: Vec<PathBuf>,
    types: Vec<String>,
    modules: Vec<String>,
}

impl Sample {
    /// A sample whose legacy `main` is in `program`.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self::default().source(program)
    }

    /// Adds a further `.cu`, `.cpp` or `.c` file to the legacy program.
    #[must_use]
    pub fn source(mut self, file: impl Into<PathBuf>) -> Self {
        self.sources.push(file.into());
        self
    }

    /// Adds a source in C, C++ or Fortran that calls the others, which are then a library. It is linked into
    /// the legacy program, and also into the port's `#![no_main]` binary, which has the package's name.
    #[must_use]
    pub fn caller(mut self, file: impl Into<PathBuf>) -> Self {
        self.callers.push(file.into());
        self
    }

    /// Gives nvcc a flag such as `-Ilegacy/inc` or `-DN=4`, for every file. `-l` and `-L` go to the
    /// legacy program's linker.
    #[must_use]
    pub fn flag(mut self, flag: impl Into<String>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// Generates Rust definitions of `types`, which `header` declares.
    #[must_use]
    pub fn bind(mut self, header: impl Into<PathBuf>, types: &[&str]) -> Self {
        self.headers.push(header.into());
        self.types.extend(types.iter().map(|&name| name.to_owned()));
        self
    }

    /// Compiles the module `src/MODULE.rs` and its submodules for a GPU as well as for the host.
    /// Name each module that has a `#[kernel]`, and each module that the kernels use.
    ///
    /// These modules can use the bindings as `crate::bindings`. Once any module is named, CUDA's
    /// vector types in the bindings are those of `cuport-kernel`.
    #[must_use]
    pub fn kernels(mut self, module: impl Into<String>) -> Self {
        self.modules.push(module.into());
        self
    }

    /// Builds everything, or ends the build script with the reason.
    pub fn build(&self) {
        cuport_legacy::stand_in();
        if let Err(error) = self.try_build() {
            eprintln!("error: {error}");
            process::exit(1);
        }
    }

    fn try_build(&self) -> Result<(), Error> {
        let out = PathBuf::from(variable("OUT_DIR")?);
        for name in VARIABLES {
            println!("cargo::rerun-if-env-changed={name}");
        }
        let install = match env::var("CUPORT_AUTO_INSTALL").as_deref() {
            Ok("1") => Install::Announced(&|note| println!("cargo::warning={note}")),
            _ => Install::Never,
        };
        let has_cuda = !self.sources.is_empty()
            || !self.headers.is_empty()
            || cuda_files(KERNELS.as_ref()).next().is_some();
        if has_cuda || self.modules.is_empty() {
            self.build_cuda(&out, install)?;
        }
        if !self.modules.is_empty() {
            let bindings = (!self.headers.is_empty()).then(|| out.join(BINDINGS));
            rust::build(&self.modules, bindings.as_deref(), &out, install)?;
        }
        Ok(())
    }

    fn build_cuda(&self, out: &Path, install: Install<'_>) -> Result<(), Error> {
        let toolkit = Toolkit::find(install)?;
        let sources = self
            .sources
            .iter()
            .chain(&self.callers)
            .map(|path| fs::canonicalize(path).map_err(Error::at(path)));
        let sources = sources.collect::<Result<Vec<PathBuf>, Error>>()?;
        let legacy =
            sources.first().and_then(|program| program.parent()).unwrap_or(KERNELS.as_ref());
        let inputs: Vec<PathBuf> = [legacy, KERNELS.as_ref()]
            .into_iter()
            .chain(self.headers.iter().chain(&sources).map(PathBuf::as_path))
            .chain(preprocessor::folders(&self.flags).iter().map(Path::new))
            .filter(|path| path.exists())
            .map(Path::to_owned)
            .collect();
        inputs.iter().map(PathBuf::as_path).chain([toolkit.nvcc()]).for_each(watch);
        let contents = sources::hash(&inputs);
        recipe::write(out, sources.split_at(self.sources.len()).into(), &self.flags)?;

        let compile = || self.compile(&toolkit, out, legacy, &sources, install);
        let settings = (self, out, contents, VARIABLES.map(env::var_os));
        let package = variable("CARGO_PKG_NAME")?;
        for argument in
            stamp::cached(&out.join("stamp"), settings, toolkit.nvcc(), compile)?.lines()
        {
            println!("cargo::rustc-link-arg-bin={package}{argument}");
        }
        Ok(sources::keep(out, &inputs, contents)?)
    }

    /// Returns the linker's arguments, one on each line, each after the end of its binary's name and a `=`.
    fn compile(
        &self,
        toolkit: &Toolkit,
        out: &Path,
        legacy: &Path,
        sources: &[PathBuf],
        install: Install<'_>,
    ) -> Result<String, Error> {
        let include = cuport_toolkit::headers::unpack(out)?;
        let host = toolkit.host_compiler(install)?;
        if !self.headers.is_empty() {
            let libclang = cuport_toolkit::libclang(install)?;
            let includes = [&include, toolkit.include()];
            let mut text = bindings::generate(&libclang, &host, legacy, &includes, self)?;
            if !self.modules.is_empty() {
                text = rust::vectors::shared_with_kernels(&text)?;
            }
            cuport_toolkit::store::write(&out.join(BINDINGS), text.as_bytes())?;
        }

        let nvcc = Nvcc::new(toolkit, out, legacy, &self.flags)?;
        for (source, name) in cuda_files(KERNELS.as_ref()) {
            nvcc.ptx(&source, &out.join(format!("{name}.ptx")))?;
        }
        // The programs are not built under clippy, which links nothing. Its output is kept apart
        // from that of other builds, so they do not miss the programs.
        if cfg!(clippy) {
            return Ok(String::new());
        }
        let (own, callers) = sources.split_at(self.sources.len());
        let callers = nvcc.objects(callers)?;
        let for_legacy = if own.is_empty() {
            Vec::new()
        } else {
            [callers.clone(), nvcc.link_arguments(own)?].concat()
        };
        let for_port =
            if callers.is_empty() { Vec::new() } else { [callers, nvcc.beside_caller()?].concat() };
        let faults = out.join("faults");
        // The program of a fault that has since been deleted must not linger.
        let _ = fs::remove_dir_all(&faults);
        fs::create_dir_all(&faults).map_err(Error::at(&faults))?;
        for (source, name) in cuda_files(&legacy.join("faults")) {
            nvcc.program(&source, &faults.join(name))?;
        }
        let lines =
            [("-legacy", for_legacy), ("", for_port)].into_iter().flat_map(|(binary, all)| {
                all.into_iter().map(move |it| format!("{binary}={}\n", it.display()))
            });
        Ok(lines.collect())
    }
}

fn variable(name: &'static str) -> Result<String, Error> {
    env::var(name).map_err(|_| Error::NoCargo(name))
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// The `.cu` files of a folder, which need not exist, with their stems.
fn cuda_files(folder: &Path) -> impl Iterator<Item = (PathBuf, String)> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        let stem = entry.file_name().to_str()?.strip_suffix(".cu")?.to_owned();
        Some((entry.path(), stem))
    })
}
