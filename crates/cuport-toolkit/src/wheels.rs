//! The pinned wheels that stand in for a system toolkit and a system libclang.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::{Error, store};

/// What to do about a tool that is missing.
#[derive(Clone, Copy)]
pub enum Install<'a> {
    /// Fail, naming `cuport setup`.
    Never,
    /// Install the pinned version into the cache, first passing a note about it to this function.
    Announced(&'a dyn Fn(&str)),
}

impl Install<'static> {
    /// Installs, and says so on stderr.
    pub const ALOUD: Self = Self::Announced(&|note| eprintln!("cuport: {note}"));
}

impl Install<'_> {
    /// Says that something slow starts, and which `folder` of the cache it fills.
    pub(crate) fn announce(self, what: &str, folder: &Path) {
        if let Self::Announced(announce) = self {
            announce(&format!("{what} into {}; this happens once", folder.display()));
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Wheel {
    pub(crate) what: &'static str,
    pub(crate) requirement: &'static str,
    pub(crate) folder: &'static str,
    /// The file that is wanted from the wheel.
    pub(crate) file: &'static str,
    /// A folder of the wheel that is deleted after installing.
    pub(crate) unwanted: Option<&'static str>,
    /// The environment variable with which users name a copy of their own.
    pub(crate) variable: &'static str,
    /// The places other than the cache that were searched, for the error message.
    pub(crate) searched: &'static str,
}

/// Drivers of the 580 series cannot load PTX from a toolkit newer than 13.0, hence the pin.
pub(crate) const NVCC: Wheel = Wheel {
    what: "the CUDA toolkit",
    requirement: "cuda-toolkit[nvcc,cccl,cudart,crt,nvvm]==13.0.2",
    folder: "cuda-13.0.2",
    file: "nvidia/cu13/bin/nvcc",
    unwanted: None,
    variable: "CUDA_HOME",
    searched: "CUDA_HOME, nvcc on PATH",
};

const LIBCLANG: Wheel = Wheel {
    what: "libclang",
    requirement: "libclang==18.1.1",
    folder: "libclang-18.1.1",
    file: "clang/native/libclang.so",
    unwanted: None,
    variable: "LIBCLANG_PATH",
    searched: "LIBCLANG_PATH",
};

const DISASSEMBLER: Wheel = Wheel {
    what: "nvdisasm",
    requirement: "nvidia-cuda-nvdisasm==13.2.51",
    folder: "nvdisasm-13.2.51",
    file: "nvidia/cu13/bin/nvdisasm",
    ..NVCC
};

/// Undoes the settings that users make for their Python packages, which would stop an install into
/// a folder or leave it empty. Settings for the index, the proxy and the certificates still apply.
const NEUTRAL_PIP: [(&str, &str); 6] = [
    ("PIP_REQUIRE_VIRTUALENV", "0"),
    ("PIP_REQUIRE_VENV", "0"),
    ("PIP_NO_DEPS", "0"),
    ("PIP_NO_DEPENDENCIES", "0"),
    ("PIP_DRY_RUN", "0"),
    ("PIP_CONSTRAINT", "/dev/null"),
];

impl Wheel {
    /// Where the wanted file is in the cache, or would be.
    pub(crate) fn path(&self) -> Result<PathBuf, Error> {
        Ok(store::cache()?.join(self.folder).join(self.file))
    }

    /// Returns the path of the wanted file in the cache, first installing the wheel if it is
    /// missing and `install` allows that.
    pub(crate) fn obtain(&self, install: Install<'_>) -> Result<PathBuf, Error> {
        let cache = store::cache()?;
        let folder = cache.join(self.folder);
        if let Install::Announced(_) = install {
            store::folder(&cache, self.folder, |scratch| {
                install
                    .announce(&format!("installing {} ({})", self.what, self.requirement), &folder);
                self.install(scratch)
            })?;
        } else if !folder.is_dir() {
            return Err(Error::NotInstalled {
                what: self.what,
                tried: format!("{} and {}", self.searched, folder.display()),
                variable: self.variable,
            });
        }
        Ok(folder.join(self.file))
    }

    fn install(&self, target: &Path) -> Result<(), Error> {
        let output = Command::new(python()?)
            .args(["-m", "pip", "install", "--quiet", "--no-input", "--no-compile"])
            .args(["--no-user", "--prefix=", "--root=/", "--only-binary=:all:", self.requirement])
            .arg("--target")
            .arg(target)
            .envs(NEUTRAL_PIP)
            .output()
            .map_err(|_| Error::NoPip)?;
        if !output.status.success() {
            return Err(Error::Pip {
                requirement: self.requirement,
                variable: self.variable,
                output: String::from_utf8_lossy(&output.stderr).trim_end().to_owned(),
            });
        }
        if let Some(folder) = self.unwanted.map(|folder| target.join(folder)) {
            fs::remove_dir_all(&folder).map_err(Error::writing(&folder))?;
        }
        // Build scripts make cargo watch this file, so it is given an old date. If it were newer
        // than the run of the script that installed it, the next build would compile everything
        // again.
        let file = target.join(self.file);
        File::open(&file)
            .and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1)))
            .map_err(Error::writing(&file))
    }
}

/// The Python whose pip installs the wheels.
pub fn python() -> Result<PathBuf, Error> {
    let python = which::which("python3").map_err(|_| Error::NoPip)?;
    match Command::new(&python).args(["-m", "pip", "--version"]).output() {
        Ok(output) if output.status.success() => Ok(python),
        _ => Err(Error::NoPip),
    }
}

/// NVIDIA's disassembler, with which cuport's tests read the machine code of kernels.
pub fn disassembler(install: Install<'_>) -> Result<PathBuf, Error> {
    DISASSEMBLER.obtain(install)
}

/// The libclang for bindgen, as a file or its folder: `LIBCLANG_PATH`, else the pinned wheel.
pub fn libclang(install: Install<'_>) -> Result<PathBuf, Error> {
    let Some(value) = store::path_variable(LIBCLANG.variable) else {
        return LIBCLANG.obtain(install);
    };
    let is_library = |path: &Path| {
        path.is_file()
            && path.file_name().is_some_and(|n| n.as_encoded_bytes().starts_with(b"libclang"))
    };
    let mut inside = fs::read_dir(&value).into_iter().flatten().flatten();
    if is_library(&value) || inside.any(|entry| is_library(&entry.path())) {
        Ok(value)
    } else {
        Err(Error::BadVariable { variable: LIBCLANG.variable, value, expected: "libclang.so" })
    }
}
