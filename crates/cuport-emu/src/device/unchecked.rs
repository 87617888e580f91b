//! The errors that the program has been given, and has not looked at.

use std::collections::HashMap;
use std::fs;

use cuport_finding::Place;
use cuport_ptx::Site;
use cuport_syntax::cpp::{around, bracketed};

use super::Device;
use crate::error::Error;

/// Parts of the names of the calls whose failure cannot change a result.
const HARMLESS: [&str; 9] = [
    "Free",
    "Destroy",
    "Unregister",
    "SetDevice",
    "EventElapsed",
    "EventRecord",
    "Config",
    "Advise",
    "Prefetch",
];

pub(crate) struct Failure {
    pub(crate) site: Site,
    pub(crate) error: Error,
    /// What failed, and why.
    pub(crate) message: String,
    pub(crate) help: &'static str,
}

#[derive(Default)]
pub(crate) struct UncheckedErrors {
    /// At most one failure for each site, in the order in which they happened.
    pub(crate) failures: Vec<Failure>,
    /// Whether the source throws away what the call at a site returns.
    discards: HashMap<Site, bool>,
}

impl UncheckedErrors {
    pub(crate) fn add(&mut self, failure: Failure) {
        crate::device::ending::ask_for_check();
        if self.failures.iter().all(|known| known.site != failure.site) {
            self.failures.push(failure);
        }
    }
}

/// Whether the call of `name` at `place` is a statement of its own, which throws its result away.
fn is_discarded(name: &str, place: &Place) -> bool {
    let bytes = fs::read(&place.file).unwrap_or_default();
    let (all, own) = around(&bytes, place.line);
    // In CUDA's C++ header, `cudaMallocHost` is a wrapper that calls `cudaHostAlloc`.
    let is_named =
        |token: &str| token == name || (token, name) == ("cudaMallocHost", "cudaHostAlloc");
    let mut calls = own.filter(|&index| is_named(all[index])).peekable();
    calls.peek().is_some()
        && calls.all(|index| {
            matches!(all[..index], [] | [.., ";" | "{" | "}" | ")" | "else" | "do"])
                && matches!(bracketed(&all[index + 1..]), Some((_, [";", ..])))
        })
}

impl Device {
    /// Called when the call in progress is about to return `error` without having reported a finding.
    /// If the source throws the result away, the error is kept for an `unchecked-error` finding.
    pub(crate) fn note_failure(&mut self, error: Error) {
        let (call, site) = (self.call, self.here());
        let discards = *self.unchecked.discards.entry(site).or_insert_with(|| {
            self.sites.place(site).is_some_and(|place| is_discarded(call, &place))
        });
        let cause = self.cause.take();
        match (self.sticky.is_some(), discards) {
            // A kernel's failure has been noted at its launch.
            (true, true) => {}
            (true, false) => self.unchecked.failures.retain(|failure| failure.error != error),
            (false, true) if !HARMLESS.iter().any(|part| call.contains(part)) => {
                let cause = cause.unwrap_or_else(|| error.text().into());
                let message = format!("`{call}` failed, and the program never looked: {cause}");
                let help = "check what the call returns";
                self.unchecked.add(Failure { site, error, message, help });
            }
            (false, _) => {}
        }
    }
}
