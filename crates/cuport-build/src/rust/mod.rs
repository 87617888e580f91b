//! Compiles the modules that hold a crate's Rust kernels for a GPU.
//!
//! It leaves these in `$OUT_DIR/rust-kernels`, where `#[kernel]` and the matrix look:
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
mod finish;
mod items;
mod link;
pub(crate) mod vectors;

use std::fs;
use std::path::{Path, PathBuf};

use cuport_toolkit::{GpuCore, Install, store};

use self::cargo::Outcome;
use crate::Error;

/// A line of the user's source. The default stands for an unknown one.
#[derive(Debug, Clone, Default, PartialEq)]
struct Place {
    file: String,
    line: u32,
    column: u32,
}

/// Something that a GPU cannot do.
#[derive(Debug, PartialEq)]
struct Mistake(Place, String);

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
    // Clippy links nothing, and what it builds is kept apart from other builds.
    if cfg!(clippy) {
        return write("not-built", "this build is clippy's");
    }
    let core = match GpuCore::obtain(install) {
        Err(missing @ cuport_toolkit::Error::NoGpuCore { .. }) => {
            println!("cargo::warning=the kernels are built for the CPU alone: {missing}");
            // A file that is never there has cargo ask again at each build.
            crate::watch(&folder.join("until-core-is-found"));
            return write("not-built", &missing.to_string());
        }
        found => found?,
    };
    let Outcome { ptx, places } = cargo::compile(&core, &sources, modules, bindings, out)?;
    match ptx.and_then(|ptx| link::kernels(&ptx, &sources.to_string_lossy())) {
        Ok(kernels) => kernels.iter().try_for_each(|(name, text)| write(name, text)),
        Err(mistakes) => {
            let line = |Mistake(Place { file, line, column }, message): &Mistake| {
                format!("{line} {column} {file}\t{message}\n")
            };
            write("places", &places)?;
            write("errors", &mistakes.iter().map(line).collect::<String>())
        }
    }
}
