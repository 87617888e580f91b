//! Which source files are the user's own. A folder is a library's if it holds that library's files,
//! whatever it is called.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::Place;

/// The compiler's own search path.
const SYSTEM: [&str; 3] = ["/usr/include/", "/usr/lib/gcc/", "/usr/lib/llvm-"];
/// A program that was built on another machine names source files that do not exist here, so only their
/// paths can be judged. These two lists are the parts of a path that mark a file as `Library` or as
/// `Support`.
const ABSENT_LIBRARIES: [&str; 4] = ["/cccl/", "/thrust/", "/cub/", "/cooperative_groups"];
const ABSENT_SUPPORT: [&str; 9] = [
    "/bin/../",
    "/nvidia/cu13/",
    "/include/c++/",
    "/cuport-tools-",
    "/cuport-include-",
    "/legacy-cu/include/",
    "/cuport-device/src/",
    "/rustc/",
    "/registry/src/",
];

/// How the names of the toolkit's headers that have code in them begin, below its folder `include`.
const TOOLKIT_HEADERS: &str = "crt/ cuda_runtime cuda_fp16. cuda_bf16. cuda_pipeline cuda_awbarrier cuComplex.h curand_ \
    channel_descriptor.h driver_functions.h device_atomic_functions. device_functions. device_double_functions. \
    math_functions. sm_20_ sm_30_ sm_32_ sm_35_ sm_60_ sm_61_ surface_indirect_functions.h \
    texture_indirect_functions.h vector_functions. vector_types.h";

fn has_toolkit_s_name(file: &str) -> bool {
    let below = file.rsplit_once("/include/").map_or("", |(_, below)| below);
    TOOLKIT_HEADERS.split(' ').any(|start| below.starts_with(start))
}

/// Who a source file belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The user's own code.
    Own,
    /// A library with parallel algorithms of its own: Thrust, CUB, libcu++ or cooperative groups.
    Library,
    /// The CUDA toolkit, the compiler, cuport or a Rust dependency.
    Support,
}

impl Origin {
    /// The origin of `file`, which is a path as the compiler saw it.
    pub fn of(file: &str) -> Self {
        static KNOWN: LazyLock<Mutex<HashMap<String, Origin>>> = LazyLock::new(Mutex::default);
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        known
            .get(file)
            .copied()
            .unwrap_or_else(|| *known.entry(file.into()).or_insert(Self::look_up(file)))
    }

    fn look_up(file: &str) -> Self {
        let found = match fs::canonicalize(file) {
            Ok(path) => path.ancestors().skip(1).find_map(|folder| Self::within(folder, &path)),
            Err(_) if ABSENT_LIBRARIES.iter().any(|part| file.contains(part)) => {
                Some(Self::Library)
            }
            // libc's debug information names its files relative to a folder that is not here.
            Err(_) => (file.starts_with('.')
                || has_toolkit_s_name(file)
                || ABSENT_SUPPORT.iter().any(|part| file.contains(part)))
            .then_some(Self::Support),
        };
        let is_nvccs = file.contains("tmpxft_") || file.contains(".cudafe1.");
        let is_systems = SYSTEM.iter().any(|folder| file.starts_with(folder));
        found.unwrap_or(if is_nvccs || is_systems { Self::Support } else { Self::Own })
    }

    /// The origin of `file`, if its ancestor `folder` is the root of a known library or toolchain.
    fn within(folder: &Path, file: &Path) -> Option<Self> {
        let has = |name: &str| folder.join(name).exists();
        let part = file.strip_prefix(folder).ok()?.iter().next()?.to_str()?;
        let is_library = match part {
            "thrust" => has("thrust/version.h"),
            "cub" => has("cub/cub.cuh"),
            "cuda" => has("cuda/std/version"),
            "cooperative_groups" | "cooperative_groups.h" => has("cooperative_groups/details"),
            _ => false,
        };
        let is_support = (has("cuda_runtime.h")
            && (has("crt/host_runtime.h") || has("cuport/checks.h")))
            || (has("curand_precalc.h") && part.starts_with("curand"))
            || has("bits/stl_vector.h")
            || has("core/src/primitive_docs.rs")
            || ((has(".cargo-ok") || has(".cargo-checksum.json")) && has("Cargo.toml.orig"))
            || (folder.ends_with("cuport-device") && has("Cargo.toml"));
        is_library.then_some(Self::Library).or(is_support.then_some(Self::Support))
    }
}

impl Place {
    /// Whether it is a line of the user's.
    pub fn is_own(&self) -> bool {
        Origin::of(&self.file) == Origin::Own
    }
}

#[test]
fn a_toolkit_of_another_machine_is_not_the_user_s() {
    let origin = |file: &str| Origin::of(&format!("/no such folder/{file}"));
    assert_eq!(origin("cuda-12/include/cuda_runtime.h"), Origin::Support);
    assert_eq!(origin("nvidia/cu13/include/channel_descriptor.h"), Origin::Support);
    assert_eq!(origin("sdk/include/sm_30_intrinsics.hpp"), Origin::Support);
    assert_eq!(origin("sdk/include/crt/math_functions.hpp"), Origin::Support);
    assert_eq!(origin("project/include/kernels.h"), Origin::Own);
}
