//! Rust's `core` library for a GPU, which Rust kernels are compiled against.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt, fs};

use crate::{Error, Install, store};

/// Rust's name for NVIDIA's GPUs.
pub const GPU_TARGET: &str = "nvptx64-nvidia-cuda";
/// rustc's flag for the oldest GPU that CUDA 13 supports.
pub const GPU_MODEL: &str = "-Ctarget-cpu=sm_75";

const SOURCE: &str = "lib/rustlib/src/rust/library/core/src/lib.rs";
/// The source of an empty `compiler_builtins`. rustc requires a crate of that name, but LLVM needs
/// none of its routines on a GPU.
const BUILTINS: &str = "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n";

/// Where `core` comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GpuCore {
    /// The toolchain has the GPU target installed, which includes `core`.
    Installed,
    /// `core` has been compiled into this sysroot in the cache. The text says where its source came
    /// from.
    Compiled(PathBuf, String),
    /// The toolchain has `rust-src`, from which `core` has yet to be compiled.
    Source,
}

struct Toolchain {
    rustc: OsString,
    release: String,
    sysroot: PathBuf,
    /// The name of the cache folder for this toolchain's `core`.
    entry: String,
}

/// Runs `command` and returns its output. If it fails, returns the first line of stderr that
/// mentions an error, or else the last line.
fn output(command: &mut Command) -> Result<String, String> {
    let ran = command.stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
    if ran.status.success() {
        return Ok(String::from_utf8_lossy(&ran.stdout).trim_end().to_owned());
    }
    let text = String::from_utf8_lossy(&ran.stderr);
    let reason = text.lines().find(|line| line.contains("error")).or(text.lines().last());
    Err(reason.map_or(ran.status.to_string(), |line| line.trim().to_owned()))
}

impl Toolchain {
    fn find() -> Result<Self, Error> {
        let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
        let ask = |flag: &str| output(Command::new(&rustc).arg(flag)).map_err(Error::NoRustc);
        let (about, sysroot) = (ask("-vV")?, ask("--print=sysroot")?.into());
        let fact = |label: &str| {
            about.lines().find_map(|line| line.strip_prefix(label)).unwrap_or("unknown")
        };
        let (release, commit) = (fact("release: ").to_owned(), fact("commit-hash: "));
        Ok(Self { entry: format!("core-{release}-{commit:.9}"), rustc, release, sysroot })
    }

    fn present(&self) -> Result<Option<GpuCore>, Error> {
        let folder = store::cache()?.join(&self.entry);
        Ok(match fs::read_to_string(folder.join("origin")) {
            Ok(origin) => Some(GpuCore::Compiled(folder, origin)),
            _ if self.sysroot.join(SOURCE).is_file() => Some(GpuCore::Source),
            _ => self
                .sysroot
                .join("lib/rustlib")
                .join(GPU_TARGET)
                .join("lib")
                .is_dir()
                .then_some(GpuCore::Installed),
        })
    }

    /// Installs `rust-src` with rustup or from conda-forge. Returns the folder that holds
    /// [`SOURCE`], and a description of where it came from.
    fn fetch(&self, scratch: &Path) -> Result<(PathBuf, &'static str), Error> {
        let mut tried = Vec::new();
        let mut attempt = |name: &str, command: &mut Command, root: &Path| {
            let found = |_| {
                root.join(SOURCE).is_file().then_some(()).ok_or("it installed no sources".into())
            };
            output(command)
                .and_then(found)
                .map_err(|reason| tried.push(format!("{name}: {reason}")))
                .is_ok()
        };
        let is_rustup_s = self.sysroot.join("lib/rustlib/multirust-channel-manifest.toml").exists();
        if is_rustup_s
            && attempt(
                "rustup",
                Command::new("rustup").args(["component", "add", "rust-src"]),
                &self.sysroot,
            )
        {
            return Ok((self.sysroot.clone(), "the toolchain's rust-src"));
        }
        let (prefix, package) = (scratch.join("rust-src"), format!("rust-src=={}", self.release));
        for name in
            ["micromamba", "mamba", "conda"].into_iter().filter(|name| which::which(name).is_ok())
        {
            let mut conda = Command::new(name);
            conda.args([
                "create",
                "--yes",
                "--quiet",
                "--no-deps",
                "--override-channels",
                "--channel=conda-forge",
            ]);
            if attempt(name, conda.arg("--prefix").arg(&prefix).arg(&package), &prefix) {
                return Ok((prefix, "conda-forge's rust-src"));
            }
        }
        let tried = if tried.is_empty() {
            "there is no rustup and no micromamba".into()
        } else {
            tried.join("; ")
        };
        let mend = match is_rustup_s {
            true => "run `rustup component add rust-src`",
            false => {
                "install rust-src from where this Rust is from, or install micromamba and run `cuport setup`"
            }
        };
        Err(Error::NoGpuCore { release: self.release.clone(), tried, mend })
    }

    fn compile(&self, root: &Path, sysroot: &Path) -> Result<(), Error> {
        let (builtins, libraries) =
            (sysroot.join("builtins.rs"), sysroot.join("lib/rustlib").join(GPU_TARGET).join("lib"));
        store::write(&builtins, BUILTINS.as_bytes())?;
        let mut shorter = OsString::from("--remap-path-prefix=");
        shorter.extend([root.join("lib/rustlib/src/rust").into(), OsString::from("=/rustc/gpu")]);
        for (name, source) in [("core", root.join(SOURCE)), ("compiler_builtins", builtins)] {
            let mut rustc = Command::new(&self.rustc);
            rustc.env("RUSTC_BOOTSTRAP", "1").args([
                "--crate-name",
                name,
                "--target",
                GPU_TARGET,
                GPU_MODEL,
            ]);
            rustc.args([
                "--crate-type=rlib",
                "--edition=2024",
                "-O",
                "--cap-lints=allow",
                "-Zforce-unstable-if-unmarked",
            ]);
            rustc.arg(&shorter).arg("--sysroot").arg(sysroot).arg("--out-dir").arg(&libraries);
            output(rustc.arg(&source))
                .map_err(|cause| Error::GpuCoreFailed { source_file: source, cause })?;
        }
        Ok(())
    }
}

impl GpuCore {
    /// Finds the `core`, or its source, that the machine has for the rustc in use. It installs and
    /// compiles nothing.
    pub fn find() -> Result<Self, Error> {
        let toolchain = Toolchain::find()?;
        toolchain.present()?.ok_or_else(|| Self::missing(&toolchain))
    }

    fn missing(toolchain: &Toolchain) -> Error {
        let tried = "the toolchain has neither the target nor rust-src".into();
        Error::NoGpuCore { release: toolchain.release.clone(), tried, mend: "run `cuport setup`" }
    }

    /// As [`find`](Self::find), but compiles `core` if need be, so the result is never
    /// [`Source`](Self::Source). It downloads only if `install` allows that.
    pub fn obtain(install: Install<'_>) -> Result<Self, Error> {
        let toolchain = Toolchain::find()?;
        let has_source = match (toolchain.present()?, install) {
            (Some(Self::Source), _) => true,
            (Some(ready), _) => return Ok(ready),
            (None, Install::Announced(_)) => false,
            (None, Install::Never) => return Err(Self::missing(&toolchain)),
        };
        let cache = store::cache()?;
        store::folder(&cache, &toolchain.entry, |folder| {
            if let Install::Announced(announce) = install {
                let target = cache.join(&toolchain.entry);
                announce(&format!(
                    "compiling Rust's core library for the GPU into {}; this happens once",
                    target.display()
                ));
            }
            let scratch = tempfile::tempdir_in(folder).map_err(Error::writing(folder))?;
            let (root, origin) = match has_source {
                true => (toolchain.sysroot.clone(), "the toolchain's rust-src"),
                false => toolchain.fetch(scratch.path())?,
            };
            toolchain.compile(&root, folder)?;
            store::write(&folder.join("origin"), origin.as_bytes())
        })?;
        Self::find()
    }
}

impl fmt::Display for GpuCore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Installed => write!(f, "the toolchain's {GPU_TARGET} target"),
            Self::Compiled(folder, origin) => {
                write!(f, "{} (compiled from {origin})", folder.display())
            }
            Self::Source => f.write_str("the toolchain's rust-src, which the first build compiles"),
        }
    }
}
