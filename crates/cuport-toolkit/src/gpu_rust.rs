//! The Rust toolchain that compiles kernels for a GPU, and its `core` library for that target.
//!
//! That build uses unstable features, which any release of Rust may change. So it always uses one
//! version, whichever Rust builds the host's code.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs};

use crate::installers::{Attempts, output};
use crate::{Error, Install, RUST_VERSION, store};

/// Rust's name for NVIDIA's GPUs.
pub const GPU_TARGET: &str = "nvptx64-nvidia-cuda";
/// rustc's flag for the oldest GPU that CUDA 13 supports.
const GPU_MODEL: &str = "-Ctarget-cpu=sm_75";
const HOST: &str = "x86_64-unknown-linux-gnu";

const SOURCE: &str = "lib/rustlib/src/rust/library/core/src/lib.rs";
/// The source of an empty `compiler_builtins`. rustc requires a crate of that name, but LLVM needs
/// none of its routines on a GPU.
const BUILTINS: &str = "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n";

/// The pinned version of Rust, with a `core` for the GPU.
#[derive(Debug, Clone)]
pub struct GpuRust {
    toolchain: Toolchain,
    core: Core,
}

/// Where `core` comes from.
#[derive(Debug, Clone)]
enum Core {
    /// The toolchain has the GPU target installed, which includes `core`.
    Installed,
    /// `core` has been compiled into this sysroot in the cache.
    Compiled(PathBuf),
    /// The toolchain has `rust-src`, from which `core` has yet to be compiled.
    Source,
}

#[derive(Debug, Clone)]
struct Toolchain {
    rustc: PathBuf,
    sysroot: PathBuf,
    /// The name of the cache folder for this toolchain's `core`.
    entry: String,
}

fn missing(tried: String, mend: &'static str) -> Error {
    Error::NoGpuRust { tried, mend }
}

/// The name of the cache folder for a toolchain that cuport installs.
fn cache_entry() -> String {
    format!("rust-{RUST_VERSION}")
}

impl Toolchain {
    /// The toolchain of `rustc`, if that runs and has the pinned version.
    fn of(rustc: PathBuf) -> Option<Self> {
        let ask = |flag: &str| output(Command::new(&rustc).arg(flag)).ok();
        let about = ask("-vV")?;
        about.lines().find(|line| line.strip_prefix("release: ") == Some(RUST_VERSION))?;
        let sysroot = PathBuf::from(ask("--print=sysroot")?);
        // rustup's `rustc` picks a toolchain by the current folder, so the real one is preferred.
        let rustc = Some(sysroot.join("bin/rustc")).filter(|real| real.is_file()).unwrap_or(rustc);
        // A distribution's build of the same version cannot read the official build's libraries.
        let mut hasher = DefaultHasher::new();
        about.hash(&mut hasher);
        Some(Self {
            rustc,
            sysroot,
            entry: format!("core-{RUST_VERSION}-{:016x}", hasher.finish()),
        })
    }

    /// The user's rustc, else the one in the cache, else one that rustup has already.
    fn find() -> Result<Option<Self>, Error> {
        let cached = store::cache()?.join(cache_entry()).join("toolchain/bin/rustc");
        let of_rustup = || {
            let mut rustup = Command::new("rustup");
            rustup
                .args(["which", "--toolchain", RUST_VERSION, "rustc"])
                .env("RUSTUP_AUTO_INSTALL", "0");
            Self::of(output(&mut rustup).ok()?.into())
        };
        let own = env::var_os("RUSTC").unwrap_or("rustc".into());
        Ok(Self::of(own.into()).or_else(|| Self::of(cached)).or_else(of_rustup))
    }

    /// Installs the pinned toolchain with its source, as `toolchain` in `folder`.
    fn install(folder: &Path) -> Result<(), Error> {
        let (mut attempts, target) = (Attempts::default(), folder.join("toolchain"));
        // With a home of its own, rustup leaves the user's toolchains as they are.
        let home = tempfile::tempdir_in(folder).map_err(Error::writing(folder))?;
        let name = format!("{RUST_VERSION}-{HOST}");
        let mut rustup = Command::new("rustup");
        let made = home.path().join("toolchains").join(&name);
        rustup.args(["toolchain", "install", &name, "--profile=minimal", "--component=rust-src"]);
        rustup
            .arg("--no-self-update")
            .env("RUSTUP_HOME", home.path())
            .env_remove("RUSTUP_TOOLCHAIN");
        if attempts.run(&mut rustup, &made.join(SOURCE)) {
            return fs::rename(made, &target).map_err(Error::writing(&target));
        }
        let packages = ["rust", &format!("rust-std-{HOST}"), "rust-src"];
        let mut arguments = vec!["--no-deps".to_owned()];
        arguments.extend(packages.map(|name| format!("{name}=={RUST_VERSION}")));
        match attempts.conda(&target, &arguments, SOURCE) {
            true => Ok(()),
            false => Err(not_installed(attempts)),
        }
    }

    fn core(&self) -> Result<Option<Core>, Error> {
        let compiled = store::cache()?.join(&self.entry);
        let libraries = self.sysroot.join("lib/rustlib").join(GPU_TARGET).join("lib");
        Ok(match () {
            () if compiled.is_dir() => Some(Core::Compiled(compiled)),
            () if self.sysroot.join(SOURCE).is_file() => Some(Core::Source),
            () => libraries.is_dir().then_some(Core::Installed),
        })
    }

    /// Returns a folder that holds [`SOURCE`]. If the toolchain has no `rust-src`, rustup adds it,
    /// or else conda-forge's goes into `scratch`.
    fn source(&self, scratch: &Path) -> Result<PathBuf, Error> {
        let (mut attempts, own) = (Attempts::default(), self.sysroot.join(SOURCE));
        let mut rustup = Command::new("rustup");
        rustup.args(["component", "add", "rust-src", "--toolchain"]).args(self.sysroot.file_name());
        let is_rustup_s = self.sysroot.join("lib/rustlib/multirust-channel-manifest.toml").exists();
        if own.is_file() || (is_rustup_s && attempts.run(&mut rustup, &own)) {
            return Ok(self.sysroot.clone());
        }
        let (prefix, package) = (scratch.join("rust-src"), format!("rust-src=={RUST_VERSION}"));
        match attempts.conda(&prefix, &["--no-deps".into(), package], SOURCE) {
            true => Ok(prefix),
            false => Err(not_installed(attempts)),
        }
    }

    fn compile_core(&self, root: &Path, sysroot: &Path) -> Result<(), Error> {
        let builtins = sysroot.join("builtins.rs");
        let libraries = sysroot.join("lib/rustlib").join(GPU_TARGET).join("lib");
        store::write(&builtins, BUILTINS.as_bytes())?;
        let mut shorter = OsString::from("--remap-path-prefix=");
        shorter.extend([root.join("lib/rustlib/src/rust").into(), OsString::from("=/rustc/gpu")]);
        for (name, source) in [("core", root.join(SOURCE)), ("compiler_builtins", builtins)] {
            let mut rustc = Command::new(&self.rustc);
            rustc.env("RUSTC_BOOTSTRAP", "1");
            rustc.args(["--crate-name", name, "--target", GPU_TARGET, GPU_MODEL]);
            rustc.args(["--crate-type=rlib", "--edition=2024", "-O", "--cap-lints=allow"]);
            rustc.arg("-Zforce-unstable-if-unmarked").arg(&shorter);
            rustc.arg("--sysroot").arg(sysroot).arg("--out-dir").arg(&libraries);
            output(rustc.arg(&source))
                .map_err(|cause| Error::GpuCoreFailed { source_file: source, cause })?;
        }
        Ok(())
    }
}

fn not_installed(attempts: Attempts) -> Error {
    missing(
        attempts.reasons("there is no rustup and no micromamba"),
        "run `cuport setup` with rustup or micromamba, and a network",
    )
}

impl GpuRust {
    /// Finds the toolchain, and its `core` or the source of that. It installs and compiles nothing.
    pub fn find() -> Result<Self, Error> {
        let lacking = |what: &str| missing(what.into(), "run `cuport setup`");
        let toolchain = Toolchain::find()?;
        let toolchain = toolchain.ok_or_else(|| lacking("tried rustc, the cache and rustup"))?;
        let core = toolchain.core()?;
        let core = core.ok_or_else(|| lacking("it has neither the GPU's target nor rust-src"))?;
        Ok(Self { toolchain, core })
    }

    /// As [`find`](Self::find), but compiles `core` if need be. It downloads only if `install`
    /// allows that.
    pub fn obtain(install: Install<'_>) -> Result<Self, Error> {
        let cache = store::cache()?;
        let toolchain = match (Self::find(), install) {
            (Ok(Self { toolchain, core: Core::Source }), _) => toolchain,
            (Err(Error::NoGpuRust { .. }), Install::Announced(_)) => {
                if Toolchain::find()?.is_none() {
                    store::folder(&cache, &cache_entry(), |folder| {
                        let what =
                            format!("installing Rust {RUST_VERSION}, which compiles kernels,");
                        install.announce(&what, &cache.join(cache_entry()));
                        Toolchain::install(folder)
                    })?;
                }
                Toolchain::find()?.ok_or_else(|| {
                    let broken = format!("{} does not run", cache.join(cache_entry()).display());
                    missing(broken, "delete that folder, and run `cuport setup`")
                })?
            }
            (found, _) => return found,
        };
        let core = store::folder(&cache, &toolchain.entry, |folder| {
            let what = "compiling Rust's core library for the GPU";
            install.announce(what, &cache.join(&toolchain.entry));
            let scratch = tempfile::tempdir_in(folder).map_err(Error::writing(folder))?;
            toolchain.compile_core(&toolchain.source(scratch.path())?, folder)
        })?;
        Ok(Self { toolchain, core: Core::Compiled(core) })
    }

    /// The sysroot that holds `core` for the GPU.
    pub fn sysroot(&self) -> &Path {
        match &self.core {
            Core::Compiled(sysroot) => sysroot,
            Core::Installed | Core::Source => &self.toolchain.sysroot,
        }
    }

    /// The toolchain's cargo, set up for a build for [`GPU_TARGET`]. It is spared the settings that
    /// are meant for the host's build, which may be those of another version.
    pub fn cargo(&self) -> Command {
        let beside = Some(self.toolchain.sysroot.join("bin/cargo")).filter(|own| own.is_file());
        let mut cargo = Command::new(beside.unwrap_or_else(|| crate::cargo::program().into()));
        crate::cargo::isolate(&mut cargo);
        let flags = format!("{GPU_MODEL}\x1f--sysroot={}", self.sysroot().display());
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).env("RUSTC", &self.toolchain.rustc);
        cargo.env("RUSTC_BOOTSTRAP", "1");
        cargo
    }
}

impl fmt::Display for GpuRust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({RUST_VERSION}), with ", self.toolchain.rustc.display())?;
        match &self.core {
            Core::Installed => write!(f, "its own {GPU_TARGET} target"),
            Core::Compiled(folder) => write!(f, "the `core` in {}", folder.display()),
            Core::Source => f.write_str("its rust-src, which the first build compiles"),
        }
    }
}
