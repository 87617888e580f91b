//! Compiles the kernel modules to PTX, by running a second cargo on a generated crate that holds
//! those modules and none of the user's other code.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use cuport_toolkit::{GPU_TARGET, GpuRust, store};

use super::lints::{Lints, ONLY_WARNINGS};
use super::{Place, UserError};
use crate::Error;

/// The start of the generated crate's `lib.rs`. It makes `std` a name for `core`, so that
/// `use std::ops::Add` means what it does on the host.
const ROOT: &str = "#![no_std]
#![feature(abi_ptx, asm_experimental_arch, prelude_import)]
extern crate core as std;
extern crate cuport_kernel as cuport_device;
#[prelude_import]
use cuport_kernel::__private::kernel::prelude::*;
pub use root::*;
";

/// The end of the generated crate's manifest. No setting depends on the profile of the outer build.
const PROFILE: &str = r#"
[lib]
crate-type = ["staticlib"]
path = "lib.rs"
[workspace]
[profile.gpu]
inherits = "release"
opt-level = 3
lto = "fat"
codegen-units = 1
incremental = false
debug = "line-directives-only"
debug-assertions = false
overflow-checks = false
strip = "none"
panic = "abort"
"#;

/// Flags that make LLVM optimise as nvcc does.
///
/// Nearly everything is inlined and short loops are fully unrolled, because an array stays in
/// registers only if every index into it is a constant. Loops of unknown length are left to the
/// driver's compiler, which unrolls only loops with one exit. An index check is a second exit, so
/// the `irce` pass moves the iterations whose checks cannot fail into a loop without checks.
const TUNING: [&str; 7] = [
    "-Cpasses=irce",
    "-Cllvm-args=-irce-skip-profitability-checks",
    "-Zmerge-functions=disabled",
    "-Cllvm-args=-inline-threshold=2000",
    "-Cllvm-args=-unroll-threshold=3000",
    "-Cllvm-args=-unroll-runtime=false",
    "-Cllvm-args=-unroll-allow-partial=false",
];

const WHAT_A_GPU_HAS: &str = "a GPU has only `core`, `cuport_kernel`, `bindings` and the modules that build.rs names; \
    it cannot allocate. Move such code to another module, or mark it `#[cfg(not(target_arch = \"nvptx64\"))]`";

pub(super) struct Outcome {
    pub(super) ptx: Result<String, Vec<UserError>>,
    /// A line for each kernel, as `#[kernel]` has printed it: its first line, its last line and its
    /// file.
    pub(super) places: String,
}

/// Returns `path` as a string literal that is valid in both TOML and Rust.
fn quoted(path: impl AsRef<Path>) -> String {
    format!("\"{}\"", path.as_ref().to_string_lossy().replace('\\', r"\\").replace('"', "\\\""))
}

/// What is compiled, and with what.
pub(super) struct Job<'a> {
    pub(super) rust: &'a GpuRust,
    pub(super) lints: &'a Lints,
    /// The folders of `cuport-kernel` and of `cuport-derive`.
    pub(super) crates: [PathBuf; 2],
    pub(super) sources: &'a Path,
    pub(super) modules: &'a [String],
    pub(super) bindings: Option<&'a Path>,
    /// The folder that the generated crate is written to. It is built in `target`.
    pub(super) folder: PathBuf,
    pub(super) target: PathBuf,
}

fn write_crate(job: &Job<'_>) -> Result<(), Error> {
    let Job { crates: [kernel, derive], sources, modules, bindings, folder, lints, .. } = job;
    // All generated crates share one target folder, so each needs a name of its own.
    let mut hasher = DefaultHasher::new();
    folder.hash(&mut hasher);
    let manifest = format!(
        "[package]\nname = \"gpu-{:x}\"\nedition = \"2024\"\n[dependencies]\ncuport-kernel.path = {}\n[patch.crates-io]\ncuport-derive.path = {}{PROFILE}",
        hasher.finish(),
        quoted(kernel),
        quoted(derive)
    );
    update(&folder.join("Cargo.toml"), &manifest)?;
    // With the project's lock file, this build gets the versions that the outer one has downloaded.
    if let Some(lock) =
        sources.ancestors().find_map(|above| fs::read(above.join("Cargo.lock")).ok())
    {
        store::write(&folder.join("Cargo.lock"), &lock)?;
    }

    let mut root = format!("{ROOT}#[path = {}]\nmod root {{\n", quoted(sources));
    for module in *modules {
        let _ = writeln!(root, "    {} pub mod {module};", lints.of_module(module).concat());
    }
    if let Some(file) = bindings.filter(|_| !modules.iter().any(|module| module == "bindings")) {
        let _ = writeln!(root, "    pub mod bindings {{ include!({}); }}", quoted(file));
    }
    update(&folder.join("lib.rs"), &(root + "}\n"))
}

/// Writes `file` unless it has this `text` already, so that cargo does not compile the kernels again.
fn update(file: &Path, text: &str) -> Result<(), Error> {
    if !fs::read_to_string(file).is_ok_and(|old| old == text) {
        store::write(file, text.as_bytes())?;
    }
    Ok(())
}

pub(super) fn compile(job: &Job<'_>) -> Result<Outcome, Error> {
    write_crate(job)?;
    let Job { rust, folder, target, .. } = job;
    let ptx = folder.join("all.ptx");

    let mut cargo = rust.cargo();
    cargo.args(["rustc", "--lib", "--quiet", "--offline", "--profile=gpu"]);
    cargo.args(["--color=never", "--message-format=short"]);
    cargo
        .args(["--target", GPU_TARGET, "--target-dir"])
        .arg(target)
        .arg("--manifest-path")
        .arg(folder.join("Cargo.toml"));
    // A path in `--emit` cannot contain a comma, so the path is relative. Cargo runs rustc in the
    // crate's folder.
    cargo.args(["--", "--emit=asm=all.ptx"]).args(TUNING);
    cargo.args(ONLY_WARNINGS.map(|lint| format!("--force-warn={lint}")));
    let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    cargo
        .args(features.split_terminator(',').map(|feature| format!("--cfg=feature=\"{feature}\"")));
    cargo.env("CARGO_BUILD_BUILD_DIR", target).env("CUPORT_BUILDING_FOR_GPU", "1");

    let ran = cargo.output().map_err(Error::at(cargo.get_program().as_ref()))?;
    let said = String::from_utf8_lossy(&ran.stderr);
    let places = said
        .lines()
        .filter_map(|line| line.strip_prefix("cuport kernel "))
        .collect::<Vec<&str>>()
        .join("\n");
    if ran.status.success() {
        return Ok(Outcome { ptx: Ok(fs::read_to_string(&ptx).map_err(Error::at(&ptx))?), places });
    }
    let mistakes: Vec<UserError> = said.lines().filter_map(mistake).collect();
    match mistakes.is_empty() {
        true => Err(Error::Cargo(said.into_owned())),
        false => Ok(Outcome { ptx: Err(mistakes), places }),
    }
}

/// Reads `FILE:LINE:COLUMN: error[E0433]: MESSAGE`.
fn mistake(line: &str) -> Option<UserError> {
    let (place, message) = line.split_once(": error")?;
    let [column, line, file] = *place.rsplitn(3, ':').collect::<Vec<&str>>() else { return None };
    let (code, message) = message.split_once(": ")?;
    let place = Place { file: file.into(), line: line.parse().ok()?, column: column.parse().ok()? };
    let is_missing = ["[E0405]", "[E0412]", "[E0425]", "[E0432]", "[E0433]", "[E0463]", "[E0599]"]
        .contains(&code)
        || message.starts_with("cannot find");
    Some(UserError(
        place,
        if is_missing { format!("{message}; {WHAT_A_GPU_HAS}") } else { message.into() },
    ))
}
