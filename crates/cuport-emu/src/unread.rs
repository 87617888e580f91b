//! The errors that the program has been given, and has not looked at.

use std::collections::HashMap;
use std::fs;

use cuport_finding::Place;
use cuport_ptx::Site;
use cuport_source::{bracketed, tokens};

use crate::device::Device;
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
/// This many source lines on either side of a call's line are read, since its statement may span
/// several.
const MOST_LINES: usize = 8;

pub(crate) struct Failure {
    pub(crate) site: Site,
    pub(crate) error: Error,
    /// What failed, and why.
    pub(crate) message: String,
    pub(crate) help: &'static str,
}

#[derive(Default)]
pub(crate) struct Unread {
    /// At most one failure for each site, in the order in which they happened.
    pub(crate) failures: Vec<Failure>,
    /// Whether the source throws away what the call at a site returns.
    discards: HashMap<Site, bool>,
}

impl Unread {
    pub(crate) fn add(&mut self, failure: Failure) {
        crate::ending::ask_for_check();
        if self.failures.iter().all(|known| known.site != failure.site) {
            self.failures.push(failure);
        }
    }
}

/// Whether the call of `name` at `place` is a statement of its own, which throws its result away.
fn is_discarded(name: &str, place: &Place) -> bool {
    let bytes = fs::read(&place.file).unwrap_or_default();
    let (text, line) = (String::from_utf8_lossy(&bytes), (place.line as usize).saturating_sub(1));
    let lines = text.lines().take(line + MOST_LINES).skip(line.saturating_sub(MOST_LINES));
    let lines: Vec<Vec<&str>> = lines
        .map(|text| if text.trim_start().starts_with('#') { Vec::new() } else { tokens(text) })
        .collect();
    let Some((before, [own, ..])) = lines.split_at_checked(line.min(MOST_LINES)) else {
        return false;
    };
    let (all, start) = (lines.concat(), before.iter().map(Vec::len).sum::<usize>());
    // In CUDA's C++ header, `cudaMallocHost` is a wrapper that calls `cudaHostAlloc`.
    let is_named =
        |token: &str| token == name || (token, name) == ("cudaMallocHost", "cudaHostAlloc");
    let mut calls = (start..start + own.len()).filter(|&index| is_named(all[index])).peekable();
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
        let discards = *self.unread.discards.entry(site).or_insert_with(|| {
            self.sites.place(site).is_some_and(|place| is_discarded(call, &place))
        });
        let cause = self.cause.take();
        match (self.sticky.is_some(), discards) {
            // A kernel's failure has been noted at its launch.
            (true, true) => {}
            (true, false) => self.unread.failures.retain(|failure| failure.error != error),
            (false, true) if !HARMLESS.iter().any(|part| call.contains(part)) => {
                let cause = cause.unwrap_or_else(|| error.text().into());
                let (message, help) = (
                    format!("`{call}` failed, and the program never looked: {cause}"),
                    "check what the call returns",
                );
                self.unread.add(Failure { site, error, message, help });
            }
            (false, _) => {}
        }
    }
}
