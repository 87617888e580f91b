//! A CUDA toolkit: where its parts are, and the flags that every build here gives nvcc.

pub(crate) mod host_compiler;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::wheels::NVCC;
use crate::{Error, Install, program, store};

/// Flags for device code: readable PTX with source lines, for the oldest GPU that CUDA 13 supports.
/// A driver compiles that PTX for whichever GPU it has.
pub const DEVICE_FLAGS: [&str; 3] =
    ["-gencode=arch=compute_75,code=compute_75", "--no-compress", "-lineinfo"];

/// A CUDA toolkit of version 12 or later.
#[derive(Debug, Clone)]
pub struct Toolkit {
    nvcc: PathBuf,
    include: PathBuf,
    cudart: PathBuf,
    version: String,
}

impl Toolkit {
    /// The toolkit named by `CUDA_HOME`, else that of the nvcc on `PATH`, else the pinned wheels.
    pub fn find(install: Install<'_>) -> Result<Self, Error> {
        let nvcc = match store::path_variable("CUDA_HOME") {
            Some(home) if home.join("bin/nvcc").is_file() => home.join("bin/nvcc"),
            Some(value) => {
                return Err(Error::BadVariable {
                    variable: "CUDA_HOME",
                    value,
                    expected: "bin/nvcc",
                });
            }
            None => program("nvcc").map_or_else(|| NVCC.obtain(install), Ok)?,
        };
        Self::inspect(&nvcc).map_err(|problem| Error::Unusable { nvcc, problem })
    }

    fn inspect(nvcc: &Path) -> Result<Self, String> {
        // nvcc looks for its parts beside the path it was started by, so links are resolved.
        let nvcc = fs::canonicalize(nvcc).map_err(|error| error.to_string())?;
        let banner = Command::new(&nvcc).arg("--version").output().map_err(|e| e.to_string())?;
        let banner = String::from_utf8_lossy(&banner.stdout);
        let version = banner
            .split_once(", V")
            .and_then(|(_, rest)| rest.split_whitespace().next())
            .ok_or("`nvcc --version` names no version")?;
        let major: u32 = version.split('.').next().and_then(|n| n.parse().ok()).unwrap_or(0);
        if major < 12 {
            return Err(format!("version {version} is too old"));
        }

        // NVIDIA's installer and conda use targets/, the wheels lib/, and Debian lib/<triple>/.
        let root = nvcc.ancestors().nth(2).unwrap_or(Path::new("/"));
        let arch = env::consts::ARCH;
        let roots = [format!("targets/{arch}-linux"), "targets/sbsa-linux".into(), String::new()];
        let locate = |folders: &[&str], file: &str| -> Result<PathBuf, String> {
            roots
                .iter()
                .flat_map(|below| folders.iter().map(move |f| root.join(below).join(f).join(file)))
                .find(|path| path.is_file())
                .ok_or_else(|| format!("there is no {file} below {}", root.display()))
        };
        let mut include = locate(&["include"], "cuda_runtime.h")?;
        include.pop();
        let cudart = locate(
            &["lib64", "lib", &format!("lib/{arch}-linux-gnu")],
            &format!("libcudart.so.{major}"),
        )?;
        Ok(Self { include, cudart, version: version.to_owned(), nvcc })
    }

    /// The compiler.
    pub fn nvcc(&self) -> &Path {
        &self.nvcc
    }

    /// The folder of `cuda_runtime.h`.
    pub fn include(&self) -> &Path {
        &self.include
    }

    /// The shared runtime library, under its versioned name.
    pub fn cudart(&self) -> &Path {
        &self.cudart
    }

    /// nvcc's version, such as `13.0.88`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The major and minor version of the toolkit that a build would use, installed or not.
    pub fn release() -> (u32, u32) {
        let found = Self::find(Install::Never).map(|found| found.version);
        let version = found.as_deref().unwrap_or(NVCC.folder.trim_start_matches("cuda-"));
        let mut numbers = version.split('.').map(|digits| digits.parse().unwrap_or(0));
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
    }

    /// Arguments for the host compiler that link a CUDA object file against the shared runtime.
    ///
    /// The run path is a `DT_RUNPATH`, which lets `LD_LIBRARY_PATH` supply another copy.
    pub fn link_arguments(&self) -> Vec<OsString> {
        let folder = self.cudart.parent().unwrap_or(Path::new("/"));
        let mut arguments: Vec<OsString> = vec![self.cudart.clone().into()];
        arguments.extend(["-Wl,--enable-new-dtags,-rpath", "-Xlinker"].map(OsString::from));
        arguments.push(folder.into());
        arguments.extend(["-lstdc++", "-lm", "-lc"].map(OsString::from));
        arguments
    }
}
