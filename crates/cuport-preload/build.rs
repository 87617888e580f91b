//! Builds `cuport-emu`, `cuport-record` and `cuport-window` into shared libraries, for this crate to embed.
//!
//! `cargo install` ships only executables, and stable cargo cannot depend on a `cdylib`. So this
//! runs a cargo of its own, on a wrapper crate. That one is optimised under every profile.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs, io};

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
[workspace]
[dependencies]
cuport-emu = "*"
cuport-record = "*"
cuport-window = "*"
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
    println!("cargo::metadata=folder={}", env!("CARGO_MANIFEST_DIR"));
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut manifest = MANIFEST.to_owned();
    for name in ["data", "emu", "finding", "ptx", "record", "replay", "source", "window"] {
        let folder = env::var(format!("DEP_CUPORT_{}_FOLDER", name.to_uppercase()))?;
        println!("cargo::metadata={name}={folder}");
        println!("cargo::rerun-if-changed={folder}/src");
        println!("cargo::rerun-if-changed={folder}/Cargo.toml");
        let escaped = folder.replace('\\', r"\\").replace('"', "\\\"");
        writeln!(manifest, "cuport-{name} = {{ path = \"{escaped}\" }}")?;
    }
    // Beside the profiles' folders, so that they share one build.
    let wrapper = out.ancestors().nth(4).filter(|target| target.join("CACHEDIR.TAG").exists());
    let wrapper = wrapper.unwrap_or(&out).join("cuport-library");
    fs::create_dir_all(&wrapper)?;
    let lock = fs::File::create(wrapper.join("lock"))?;
    lock.lock()?;
    let files = [
        ("Cargo.toml", &*manifest),
        ("emulator.rs", "extern crate cuport_emu;"),
        ("recorder.rs", "extern crate cuport_record;"),
        ("window.rs", "extern crate cuport_window;"),
        ("versions", VERSIONS),
    ];
    for (name, text) in files {
        if !fs::read_to_string(wrapper.join(name)).is_ok_and(|old| old == text) {
            fs::write(wrapper.join(name), text)?;
        }
    }

    let target = env::var("TARGET")?;
    let features = if target == env::var("HOST")? && has_wide_vectors() {
        "-Ctarget-cpu=x86-64-v3"
    } else {
        ""
    };
    for (name, flags) in LIBRARIES {
        let mut cargo = Command::new(env::var("CARGO")?);
        cargo.current_dir(&wrapper).args([
            "rustc",
            "--release",
            "--offline",
            "--target-dir=target",
            "--target",
            &target,
        ]);
        cargo.args(["--example", name, "--"]).args(flags);
        // What the outer build has asked for, such as lints or debug information, is not meant here.
        for (name, _) in env::vars_os()
            .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CARGO_PROFILE_"))
        {
            cargo.env_remove(name);
        }
        cargo
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .env("CARGO_BUILD_BUILD_DIR", "target")
            .env("CARGO_ENCODED_RUSTFLAGS", features);
        if !cargo.stdout(Stdio::from(io::stderr())).status()?.success() {
            return Err(format!("the {name} did not build; cargo's messages are above").into());
        }
        fs::copy(
            wrapper.join(format!("target/{target}/release/examples/lib{name}.so")),
            out.join(name),
        )?;
    }
    Ok(())
}

/// The emulator executes a warp as vectors, and needs a fused multiply-add to be fast.
fn has_wide_vectors() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}
