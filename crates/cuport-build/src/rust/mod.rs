//! Compiles the modules that hold a crate's Rust kernels for a GPU.
//!
//! The build leaves these files in `$OUT_DIR/rust-kernels`, where `#[kernel]` and the matrix look:
//!
//! | file | holds |
//! |---|---|
//! | `NAME-FINGERPRINT.ptx` | one instance of a kernel, with all that it needs |
//! | `errors`, `places` | what does not compile, and the lines that each kernel takes up |
//! | `not-built` | why there is no PTX |
//!
//! An error in the user's code does not fail the build script. If it did, the compiler and an editor
//! would never get to show that code's ordinary errors.

mod cargo;
mod counters;
mod finish;
mod floats;
mod flow;
mod limits;
mod link;
mod lints;
mod loops;
mod optimise;
mod recursion;
mod registers;
mod symbols;
pub(crate) mod vectors;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use cuport_syntax::ptx::Statement;
use cuport_toolkit::cargo::Metadata;
use cuport_toolkit::{GpuRust, Install, store};

use self::cargo::{Job, Outcome};
use self::lints::Lints;
use crate::Error;

/// A line of the user's source. The default stands for an unknown one.
#[derive(Debug, Clone, Default, PartialEq)]
struct Place {
    file: String,
    line: u32,
    column: u32,
}

/// An error in the user's code that the build for a GPU has found: its place and its message.
#[derive(Debug, PartialEq)]
struct UserError(Place, String);

/// The statements in PTX that this module has written.
fn parsed(text: &str) -> Vec<Statement<'_>> {
    Statement::parse_all(text).expect("valid PTX")
}

pub(crate) fn build(
    modules: &[String],
    bindings: Option<&Path>,
    out: &Path,
    install: Install<'_>,
) -> Result<(), Error> {
    let sources = fs::canonicalize("src").map_err(Error::at("src".as_ref()))?;
    for module in modules {
        let paths: [PathBuf; 2] = [sources.join(format!("{module}.rs")), sources.join(module)];
        if !paths[0].is_file() && !paths[1].join("mod.rs").is_file() {
            return Err(Error::NoModule(module.clone()));
        }
        paths.iter().filter(|path| path.exists()).for_each(|path| crate::watch(path));
    }
    let folder = out.join("rust-kernels");
    let _ = fs::remove_dir_all(&folder);
    let write = |name: &str, text: &str| Ok(store::write(&folder.join(name), text.as_bytes())?);
    // The kernels are not built under clippy, which links nothing. Its output is kept apart from
    // that of other builds, so they do not miss the PTX.
    if cfg!(clippy) {
        return write("not-built", "this build is clippy's");
    }
    let rust = match GpuRust::obtain(install) {
        Err(missing @ cuport_toolkit::Error::NoGpuRust { .. }) => {
            println!("cargo::warning=the kernels are built for the CPU alone: {missing}");
            // Watching a file that never exists makes cargo run this script, and so look for
            // that Rust, at every build.
            crate::watch(&folder.join("until-rust-is-found"));
            return write("not-built", &missing.to_string());
        }
        found => found?,
    };
    let kernel =
        PathBuf::from(env::var_os("DEP_CUPORT_KERNEL_FOLDER").ok_or(Error::NoKernelCrate)?);
    let derive = cuport_toolkit::sibling(&kernel, "cuport-derive")?;
    let crates = [kernel, derive];
    crates.iter().for_each(|folder| crate::watch(&folder.join("src")));
    let metadata = Metadata::read();
    let Outcome { ptx, places } = cargo::compile(&Job {
        rust: &rust,
        lints: &Lints::read(&metadata, &crate::variable("CARGO_PKG_NAME")?),
        crates,
        sources: &sources,
        modules,
        bindings,
        folder: out.join("gpu-crate"),
        // All crates share one build of the macros.
        target: metadata.shared_folder(out).join("cuport-kernels"),
    })?;
    match ptx.and_then(|ptx| link::kernels(&ptx, &sources.to_string_lossy())) {
        Ok(kernels) => kernels.iter().try_for_each(|(name, text)| write(name, text)),
        Err(mistakes) => {
            let line = |UserError(Place { file, line, column }, message): &UserError| {
                format!("{line} {column} {file}\t{message}\n")
            };
            write("places", &places)?;
            write("errors", &mistakes.iter().map(line).collect::<String>())
        }
    }
}

/// The PTX of each kernel by the name of its file, or else each error with its line.
pub type Compiled = Result<BTreeMap<String, String>, Vec<(u32, String)>>;

/// Compiles the source text `module`, which is not part of any crate yet. The folder `work` has to
/// hold `cuport-kernel` and `cuport-derive`, and the build's output is kept there.
pub fn compile_alone(module: &str, work: &Path, rust: &GpuRust) -> Result<Compiled, String> {
    let sources = work.join("src");
    store::write(&sources.join("kernels.rs"), module.as_bytes())
        .map_err(|error| error.to_string())?;
    let outcome = cargo::compile(&Job {
        rust,
        lints: &Lints::default(),
        crates: ["cuport-kernel", "cuport-derive"].map(|name| work.join(name)),
        sources: &sources,
        modules: &["kernels".into()],
        bindings: None,
        folder: work.join("gpu-crate"),
        target: work.join("target"),
    });
    let ptx = outcome.map_err(|error| error.to_string())?.ptx;
    let kernels = ptx.and_then(|ptx| link::kernels(&ptx, &sources.to_string_lossy()));
    let line = |UserError(place, message): UserError| {
        (if place.file.ends_with("kernels.rs") { place.line } else { 0 }, message)
    };
    Ok(kernels.map_err(|mistakes| mistakes.into_iter().map(line).collect()))
}
