//! The PTX of a Rust kernel, and what else a launcher knows about the kernel at compile time.

use std::path::Path;

use cuport_kernel::Plain;

use crate::error::{Error, Result};

/// One instance of a kernel: the kernel with one choice of generic arguments.
#[derive(Clone, Copy)]
pub struct Compiled {
    pub(crate) name: &'static str,
    /// The kernel's `file!()`, and the folder of its package.
    source: [&'static str; 2],
    pub(crate) max_threads: u32,
    /// The PTX, or the reason why the build has made none.
    ptx: std::result::Result<&'static str, &'static str>,
}

impl Compiled {
    /// Called by the code that `#[kernel]` generates.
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

    /// Whether the kernel may print, which `cuport-build` notes in the first line of the PTX. A
    /// kernel without PTX is assumed to print.
    pub(crate) fn may_print(&self) -> bool {
        self.ptx.ok().is_none_or(|ptx| ptx.starts_with("// cuport: Rust, prints"))
    }

    /// The size of a thread's stack on a GPU, which `cuport-build` notes in the third line of the
    /// PTX. It is zero for a kernel without PTX.
    pub(crate) fn stack_bytes(&self) -> usize {
        let noted = self.ptx.ok().and_then(|ptx| ptx.lines().nth(2)?.strip_prefix("// stack: "));
        noted.and_then(|bytes| bytes.parse().ok()).unwrap_or(0)
    }

    /// Rewrites a source path from the GPU build in the way that the host's build spells it, which
    /// is relative to the workspace. A panic then names the same file on every back end.
    pub(crate) fn spelt_as_on_host(&self, file: &str) -> String {
        let [own, package] = self.source.map(Path::new);
        let is_root =
            |root: &&Path| package.strip_prefix(root).is_ok_and(|below| own.starts_with(below));
        let root = package.ancestors().filter(is_root).last().filter(|_| own.is_relative());
        let file = Path::new(file);
        root.and_then(|root| file.strip_prefix(root).ok()).unwrap_or(file).display().to_string()
    }
}

/// Picks the PTX that has the fingerprint `wanted`. This runs at compile time, so if there is no
/// such PTX, the launch fails to compile with the message `missing`.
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

/// Compiles only if `T` is `Plain`. Only such a type has the same layout in device memory as in
/// Rust, so only such a type can be lent to a kernel as a `&T`.
pub const fn is_plain<T: Plain>() {}
