//! cuBLAS, cuFFT and cuRAND, which are installed from NVIDIA's wheels when a program first needs them.

use std::path::{Path, PathBuf};

use crate::wheels::{NVCC, Wheel};
use crate::{Error, Install};

/// The device files of NVIDIA's driver, on Linux and under WSL.
const DRIVER_DEVICES: [&str; 2] = ["/dev/nvidiactl", "/dev/dxg"];

/// One of NVIDIA's libraries on top of CUDA, for which the emulator stands in.
#[derive(Debug, Clone, Copy)]
pub struct Library {
    /// The prefix of the library's headers and functions, which is also its name for `-l`.
    pub stem: &'static str,
    /// The name by which programs ask the loader for it.
    pub soname: &'static str,
    headers: Wheel,
    binaries: Wheel,
}

macro_rules! library {
    ($name:literal, $stem:literal, $major:literal) => {{
        let binaries = Wheel {
            what: $name,
            requirement: concat!("cuda-toolkit[", $stem, "]==13.0.2"),
            folder: concat!($stem, "-13.0.2"),
            file: concat!("nvidia/cu13/lib/lib", $stem, ".so.", $major),
            ..NVCC
        };
        let headers = Wheel {
            what: concat!("the headers of ", $name),
            folder: concat!($stem, "-headers-13.0.2"),
            file: concat!("nvidia/cu13/include/", $stem, ".h"),
            unwanted: Some("nvidia/cu13/lib"),
            ..binaries
        };
        Library { stem: $stem, soname: concat!("lib", $stem, ".so.", $major), headers, binaries }
    }};
}

impl Library {
    /// Every library that cuport knows.
    pub const ALL: [Self; 3] = [
        library!("cuBLAS", "cublas", 13),
        library!("cuFFT", "cufft", 12),
        library!("cuRAND", "curand", 10),
    ];

    /// The library that the header or shared object `file` belongs to.
    pub fn of(file: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|library| file.trim_start_matches("lib").starts_with(library.stem))
    }

    /// The folder of its headers, which is absent until they are installed.
    pub fn include(&self) -> Result<PathBuf, Error> {
        Ok(self.headers.path()?.with_file_name(""))
    }

    /// The folder of the library itself, which is absent until that is installed.
    pub fn lib(&self) -> Result<PathBuf, Error> {
        Ok(self.binaries.path()?.with_file_name(""))
    }

    /// Installs its headers, and on a machine with a GPU the library too.
    pub fn obtain(&self, install: Install<'_>) -> Result<(), Error> {
        self.headers.obtain(install)?;
        match DRIVER_DEVICES.iter().any(|device| Path::new(device).exists()) {
            true => self.obtain_binaries(install),
            false => Ok(()),
        }
    }

    /// Installs the library itself.
    pub fn obtain_binaries(&self, install: Install<'_>) -> Result<(), Error> {
        self.binaries.obtain(install).map(drop)
    }
}
