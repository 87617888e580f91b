//! What the build has made of a Rust kernel.

use std::path::Path;

use cuport_kernel::{Plain, Thread};

use crate::error::{Error, Result};

/// One instance of a kernel.
pub struct Compiled {
    pub(crate) name: &'static str,
    /// Its `file!()`, and its package's folder.
    source: [&'static str; 2],
    pub(crate) max_threads: u32,
    /// Or why there is none.
    ptx: std::result::Result<&'static str, &'static str>,
}

impl Compiled {
    /// For the macro.
    pub const fn new(
        name: &'static str,
        source: [&'static str; 2],
        max_threads: u32,
        ptx: std::result::Result<&'static str, &'static str>,
    ) -> Self {
        assert!(matches!(max_threads, 1..=1024), "`max_threads` is from 1 to 1024");
        Self { name, source, max_threads, ptx }
    }

    pub(crate) fn ptx(&self) -> Result<&'static str> {
        self.ptx.map_err(|reason| {
            Error::Invalid(format!(
                "the kernel `{}` was built for the CPU alone: {reason}",
                self.name
            ))
        })
    }

    /// `cuport-build` says so at the start of the PTX.
    pub(crate) fn may_print(&self) -> bool {
        self.ptx.ok().is_none_or(|ptx| ptx.starts_with("// cuport: Rust, prints"))
    }

    /// A path from the build for a GPU, as the build for the host spells it: from the workspace on.
    pub(crate) fn spelt_as_on_host(&self, file: &str) -> String {
        let [own, package] = self.source.map(Path::new);
        let is_root =
            |root: &&Path| package.strip_prefix(root).is_ok_and(|below| own.starts_with(below));
        let root = package.ancestors().filter(is_root).last().filter(|_| own.is_relative());
        let file = Path::new(file);
        root.and_then(|root| file.strip_prefix(root).ok()).unwrap_or(file).display().to_string()
    }
}

/// The PTX that has the fingerprint `wanted`. Without one, the launch does not compile.
#[track_caller]
pub const fn instance(
    wanted: u64,
    instances: &[(u64, &'static str)],
    missing: &str,
) -> std::result::Result<&'static str, &'static str> {
    let mut index = 0;
    while index < instances.len() {
        if instances[index].0 == wanted {
            return Ok(instances[index].1);
        }
        index += 1;
    }
    panic!("{}", missing)
}

/// Makes a closure take a thread of any lifetime, so that it cannot keep what lasts only as long.
#[inline(always)]
pub fn each_thread<F: Fn(Thread<'_>) + Sync>(body: F) -> F {
    body
}

/// Only a plain type lies in device memory as itself, and can be lent as a `&T`.
pub const fn is_plain<T: Plain>() {}
