//! Builds `cuport-emu` and `cuport-hooks` into shared libraries, for this crate to embed.
//!
//! `cargo install` ships only executables, and stable cargo cannot depend on a `cdylib`. So this
//! runs a cargo of its own, on a wrapper crate. That one is optimised under every profile.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use cuport_toolkit::cargo::Metadata;

/// Each library is an example, since a package has only one `lib`.
const MANIFEST: &str = r#"
[package]
name = "cuport-library"
edition = "2024"
[[example]]
name = "emulator"
crate-type = ["cdylib"]
path = "emulator.rs"
[[example]]
name = "recorder"
crate-type = ["cdylib"]
path = "recorder.rs"
[[example]]
name = "window"
crate-type = ["cdylib"]
path = "window.rs"
[profile.release]
panic = "abort"
strip = true
opt-level = 1
# The time of a run goes to these. The others compile faster with less optimisation.
[profile.release.package]
cuport-data.opt-level = 2
cuport-emu.opt-level = 2
cuport-ptx.opt-level = 3
cuport-syntax.opt-level = 2
matrixmultiply.opt-level = 3
# These only write findings, or else their generic code is compiled with the crates that use it.
annotate-snippets.opt-level = 0
cuport-finding.opt-level = 0
ndarray.opt-level = 0
object.opt-level = 0
rustfft.opt-level = 0
safe_arch.opt-level = 0
serde_core.opt-level = 0
[workspace]
[dependencies]
cuport-emu = "*"
cuport-hooks = { version = "*", default-features = false }
[features]
# So that the recorder is compiled while a core is free.
emulator = ["recorder"]
recorder = ["cuport-hooks/recorder"]
window = ["cuport-hooks/window"]
[patch.crates-io]
"#;

/// With these nodes, programs of either major version load without a warning.
const VERSIONS: &str = "libcudart.so.12 {};\nlibcudart.so.13 {};\nlibcublas.so.12 {};\nlibcublas.so.13 {};\nlibcufft.so.11 {};\nlibcufft.so.12 {};\nlibcurand.so.10 {};\n";

const LIBRARIES: [(&str, &[&str]); 3] = [
    ("emulator", &["-Clink-arg=-Wl,-soname,libcudart.so.13,--version-script=versions"]),
    ("recorder", &[]),
    ("window", &[]),
];

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // All profiles share one build.
    let wrapper = Metadata::read().shared_folder(&out).join("cuport-library");
    fs::create_dir_all(&wrapper)?;
    let turn = fs::File::create(wrapper.join("lock"))?;
    turn.lock()?;
    write_wrapper(&wrapper)?;

    // An outer build that ignores the lock file, as `cargo install` does, may have fetched other versions.
    if !cargo(&wrapper, &["fetch", "--offline"])?.stderr(Stdio::null()).status()?.success() {
        cargo(&wrapper, &["fetch"])?.status()?;
    }
    let target = env::var("TARGET")?;
    for (name, flags) in LIBRARIES {
        let mut cargo =
            cargo(&wrapper, &["rustc", "--release", "--frozen", "--target-dir=target"])?;
        if !cargo
            .args(["--example", name, "--features", name, "--"])
            .args(flags)
            .status()?
            .success()
        {
            return Err(format!("the {name} did not build; cargo's messages are above").into());
        }
        let built = wrapper.join(format!("target/{target}/release/examples/lib{name}.so"));
        fs::copy(built, out.join(name))?;
    }
    Ok(())
}

fn write_wrapper(wrapper: &Path) -> Result<(), Box<dyn Error>> {
    let (own, mut manifest) = (PathBuf::from(env::var("CARGO_MANIFEST_DIR")?), MANIFEST.to_owned());
    for name in ["data", "emu", "finding", "hooks", "ptx", "replay", "source", "syntax"] {
        let folder = cuport_toolkit::sibling(&own, &format!("cuport-{name}"))?;
        let folder = folder.to_string_lossy();
        println!("cargo::rerun-if-changed={folder}/src");
        println!("cargo::rerun-if-changed={folder}/Cargo.toml");
        let escaped = folder.replace('\\', r"\\").replace('"', "\\\"");
        writeln!(manifest, "cuport-{name} = {{ path = \"{escaped}\" }}")?;
    }
    let files = [
        ("Cargo.toml", &*manifest),
        ("emulator.rs", "extern crate cuport_emu;"),
        ("recorder.rs", "extern crate cuport_hooks;"),
        ("window.rs", "extern crate cuport_hooks;"),
        ("versions", VERSIONS),
    ];
    for (name, text) in files {
        if !fs::read_to_string(wrapper.join(name)).is_ok_and(|old| old == text) {
            fs::write(wrapper.join(name), text)?;
        }
    }
    // The lock file of the checkout or the package decides the versions. Cargo drops what is not needed.
    if let Some(lock) =
        own.ancestors().map(|above| above.join("Cargo.lock")).find(|lock| lock.is_file())
    {
        println!("cargo::rerun-if-changed={}", lock.display());
        fs::write(wrapper.join("Cargo.lock"), fs::read(lock)?)?;
    }
    Ok(())
}

/// A cargo command for the wrapper. It is spared what the outer build has asked for, such as lints,
/// debug information or the instructions of one CPU.
fn cargo(wrapper: &Path, arguments: &[&str]) -> Result<Command, env::VarError> {
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(wrapper).args(arguments).args(["--target", &env::var("TARGET")?]);
    cuport_toolkit::cargo::isolate(&mut cargo);
    // Many virtual machines mispredict a jump through a table, and the emulator would make one at each step.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Cjump-tables=no");
    cargo.env("CARGO_BUILD_BUILD_DIR", "target").stdout(io::stderr());
    Ok(cargo)
}
