//! The driver API's rules on `cuInit` and on the current context. All contexts are the same one.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Device;
use crate::error::{Error, Result};

pub(crate) const CONTEXT: u64 = 0xc0_0000;
/// The name prefixes of the driver calls that work before `cuInit`.
const EARLY: [&str; 3] = ["cuInit", "cuDriverGetVersion", "cuGetError"];
/// The name prefixes of the driver calls that need a current context, since none of their arguments
/// names one.
const WITHIN: [&str; 12] = [
    "cuMemAlloc",
    "cuMemHostAlloc",
    "cuMemHostRegister",
    "cuMemGetInfo",
    "cuMemcpy",
    "cuMemset",
    "cuModuleLoad",
    "cuArrayCreate",
    "cuArray3DCreate",
    "cuStreamCreate",
    "cuEventCreate",
    "cuCtxSynchronize",
];

static IS_INITIALISED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// How many times the context is on this thread's context stack.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

pub(crate) fn current() -> u64 {
    if DEPTH.get() > 0 { CONTEXT } else { 0 }
}

pub(crate) fn push() {
    DEPTH.set(DEPTH.get().saturating_add(1));
}

/// Returns the context that was current.
pub(crate) fn pop() -> u64 {
    let context = current();
    DEPTH.set(DEPTH.get().saturating_sub(1));
    context
}

impl Device {
    /// Called in the child of a `fork`. Drops the buffered kernel output, the errors and the leaks, which
    /// the parent prints and reports.
    pub(crate) fn disown(&mut self) {
        self.is_inherited = IS_INITIALISED.load(Ordering::Relaxed);
        self.printed.clear();
        self.unchecked.failures.clear();
        (self.leaks, self.journal.errors) = Default::default();
    }

    /// Fails the call in progress if the real driver would: after a `fork`, before `cuInit`, or without
    /// a current context. Calls of the runtime and the libraries initialise CUDA themselves, and with
    /// `needs_device` they also make the context current.
    pub(crate) fn admit(&mut self, needs_device: bool) -> Result {
        let is_among = |starts: &[&str]| starts.iter().any(|start| self.call.starts_with(start));
        let is_drivers = matches!(self.call.as_bytes(), [b'c', b'u', b'A'..=b'Z', ..]);
        let refusal = if self.call.starts_with("cuport") {
            None
        } else if self.is_inherited {
            Some((Error::NotInitialized, "this process was forked after its parent had used CUDA"))
        } else if !is_drivers || self.call == "cuInit" {
            IS_INITIALISED.store(true, Ordering::Relaxed);
            let binds = needs_device || self.call == "cudaSetDevice";
            DEPTH.set(DEPTH.get().max(binds.into()));
            None
        } else if !IS_INITIALISED.load(Ordering::Relaxed) && !is_among(&EARLY) {
            Some((Error::NotInitialized, "`cuInit(0)` has not been called"))
        } else {
            (current() == 0 && is_among(&WITHIN))
                .then_some((Error::InvalidContext, "this thread has no current context"))
        };
        refusal.map_or(Ok(()), |(error, cause)| {
            self.cause = Some(cause.into());
            Err(error)
        })
    }
}
