//! The build script of a sample crate.
//!
//! ```no_run
//! cuport_build::Sample::new("legacy/struct_copy.cu")
//!     .bind("legacy/point.h", &["Point", "InputStruct"])
//!     .build();
//! ```
//!
//! | from | to |
//! |---|---|
//! | the legacy program | linked into the `#![no_main]` binary `<package>-legacy` |
//! | `faults/NAME.cu` beside it | the program `$OUT_DIR/faults/NAME` |
//! | `kernels/NAME.cu` | `$OUT_DIR/NAME.ptx`, for `#[kernels("NAME")]` |
//! | the bound types | `$OUT_DIR/bindings.rs`, with `cuport_device::Flat` or `CType` derived |
//!
//! The toolkit is installed only where `CUPORT_AUTO_INSTALL` is `1`.

mod bindings;
mod layouts;
mod nvcc;
mod preprocessor;
mod signatures;

use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use cuport_toolkit::{Install, Toolkit};

use crate::nvcc::Nvcc;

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
    #[error("{0} is not set; call this from a build script")]
    NoCargo(&'static str),
    #[error("{0}: {1}")]
    Io(PathBuf, io::Error),
    #[error("{0} did not build; the compiler's messages are above")]
    Compile(PathBuf),
}

impl Error {
    fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io(path.to_owned(), cause)
    }
}

/// What a sample crate builds. Paths are relative to the crate.
/// The default has kernels and bindings, but no legacy program.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    sources: Vec<PathBuf>,
    flags: Vec<String>,
    headers: Vec<PathBuf>,
    types: Vec<String>,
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

    /// Builds everything, or ends the build script with the reason.
    pub fn build(&self) {
        cuport_legacy::stand_in();
        if let Err(error) = self.try_build() {
            eprintln!("error: {error}");
            process::exit(1);
        }
    }

    fn try_build(&self) -> Result<(), Error> {
        let cargo = |name: &'static str| env::var(name).map_err(|_| Error::NoCargo(name));
        let out = PathBuf::from(cargo("OUT_DIR")?);
        let package = cargo("CARGO_PKG_NAME")?;
        for variable in ["CUDA_HOME", "LIBCLANG_PATH", "CUPORT_CACHE", "CXX"] {
            println!("cargo::rerun-if-env-changed={variable}");
        }
        let install = match env::var("CUPORT_AUTO_INSTALL").as_deref() {
            Ok("1") => Install::Announced(&|note| println!("cargo::warning={note}")),
            _ => Install::Never,
        };
        let toolkit = Toolkit::find(install)?;
        let include = cuport_toolkit::headers::unpack(&out)?;
        let sources =
            self.sources.iter().map(|path| fs::canonicalize(path).map_err(Error::at(path)));
        let sources = sources.collect::<Result<Vec<PathBuf>, Error>>()?;
        let kernels = Path::new("kernels");
        let legacy = sources.first().and_then(|program| program.parent()).unwrap_or(kernels);
        for watched in [toolkit.nvcc(), legacy, kernels]
            .into_iter()
            .chain(self.headers.iter().chain(&sources).map(PathBuf::as_path))
            .chain(preprocessor::folders(&self.flags).iter().map(Path::new))
            .filter(|path| path.exists())
        {
            println!("cargo::rerun-if-changed={}", watched.display());
        }

        if !self.headers.is_empty() {
            let libclang = cuport_toolkit::libclang(install)?;
            let includes = [&include, toolkit.include()];
            let text = bindings::generate(&libclang, legacy, &includes, self)?;
            cuport_toolkit::store::write(&out.join("bindings.rs"), text.as_bytes())?;
        }

        let nvcc = Nvcc::new(&toolkit, &out, legacy, &self.flags)?;
        for (source, name) in cuda_files(kernels) {
            nvcc.ptx(&source, &out.join(format!("{name}.ptx")))?;
        }
        // Clippy links nothing, and what it builds is kept apart from other builds.
        if cfg!(clippy) {
            return Ok(());
        }
        if !sources.is_empty() {
            for argument in nvcc.link_arguments(&sources)? {
                println!("cargo::rustc-link-arg-bin={package}-legacy={}", argument.display());
            }
        }
        let faults = out.join("faults");
        // The program of a fault that has since been deleted must not linger.
        let _ = fs::remove_dir_all(&faults);
        fs::create_dir_all(&faults).map_err(Error::at(&faults))?;
        for (source, name) in cuda_files(&legacy.join("faults")) {
            nvcc.program(&source, &faults.join(name))?;
        }
        Ok(())
    }
}

/// The `.cu` files of a folder, which need not exist, with their stems.
fn cuda_files(folder: &Path) -> impl Iterator<Item = (PathBuf, String)> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        let stem = entry.file_name().to_str()?.strip_suffix(".cu")?.to_owned();
        Some((entry.path(), stem))
    })
}
