//! Which source files are the user's own.

use std::path::Path;

use crate::Place;

/// What tells the paths of the toolkit, the system and cuport from the user's own.
const LIBRARIES: [&str; 17] = [
    "/cuport-tools-",
    "/legacy-cu/include/",
    "/bin/../",
    "/include/cccl/",
    "/include/thrust/",
    "/include/cub/",
    "/include/cuda/",
    "/include/crt/",
    "/include/c++/",
    "/usr/include/",
    "/usr/lib/",
    "/nvidia/cu13/",
    "tmpxft_",
    "/cuport-include-",
    "/cuport-device/src/",
    "/rustc/",
    "/registry/src/",
];

/// Whether a file belongs to the toolkit, the system or cuport.
pub fn is_library(file: &str) -> bool {
    LIBRARIES.iter().any(|part| file.contains(part))
}

impl Place {
    /// Whether it is a line of the user's.
    pub fn is_own(&self) -> bool {
        // libc's debug information names its files relative to a folder that is not here.
        !is_library(&self.file) && (!self.file.starts_with('.') || Path::new(&self.file).exists())
    }
}
