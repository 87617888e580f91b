//! One launch of an original kernel.

use std::time::Duration;

use cuport_ptx::{Decoding, Kernel, Launch, Module};

/// A launch of the legacy program's.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Original<'a> {
    pub symbol: &'a str,
    /// How many earlier sources define a kernel with this symbol.
    pub occurrence: usize,
    pub module: &'a Module,
    pub kernel: &'a Kernel,
    /// How `kernel` was decoded, which is with probes.
    pub decoding: Decoding,
    pub launch: Launch<'a>,
}

/// Demangles a kernel's symbol. Kernels are matched by this form, because nvcc and clang mangle a
/// `static` kernel, or one in an anonymous namespace, in different ways.
pub(crate) fn demangled(symbol: &str, options: cpp_demangle::DemangleOptions) -> String {
    let parsed = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    parsed.and_then(|parsed| parsed.demangle_with_options(&options).ok()).unwrap_or(symbol.into())
}

/// How long another run on the same input may take, if the original has taken `pace`.
pub(crate) fn patience(pace: Duration) -> Duration {
    Duration::from_secs(10) + 100 * pace
}
