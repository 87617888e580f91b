//! Puts what went wrong into words, and hands it to the user.

mod calls;
mod kernel;
mod map;
mod operands;
mod pointers;
mod races;
mod threads;
mod values;
mod waits;
mod words;

use std::collections::{HashMap, HashSet};
use std::env;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use cuport_finding::journal::{self, Entry, FOLDER_VARIABLE, MAP_VARIABLE, OnError};
use cuport_finding::map::Map;
use cuport_finding::{FAULT, Finding, FindingKind, Place, UNSUPPORTED};
use cuport_ptx::Site;

pub(crate) use self::calls::{CopyError, Role};
pub(crate) use self::kernel::KernelHost;
pub(crate) use self::pointers::Arguments;
pub(crate) use self::values::{no_strict_order, wide_long};
pub(crate) use self::words::{bytes, demangled};
use crate::process;
use crate::sites::Sites;

/// A program that has had an error is ended after this many launches that show nothing new.
const MOST_IDLE_LAUNCHES: u32 = 1000;

fn say(text: &str) {
    process::flush();
    let _ = io::stderr().write_all(text.as_bytes());
}

fn folder() -> Option<PathBuf> {
    env::var_os(FOLDER_VARIABLE).map(PathBuf::from)
}

/// Appends `entry` to the journal file. A failure is only printed, so that the run still ends with the
/// finding.
fn record(entry: &Entry) {
    if let Some(Err(error)) = folder().map(|folder| journal::append(&folder, entry)) {
        say(&format!("cuport: the finding could not be recorded: {error}\n"));
    }
}

/// Notes in the journal, once, that this program has launched a kernel. The test matrix checks for
/// that.
pub(crate) fn note_launch() {
    static NOTED: std::sync::Once = std::sync::Once::new();
    NOTED.call_once(|| _ = folder().map(|folder| journal::note_launch(&folder)));
}

/// Reports that the emulator does not support `what`, and ends the program.
pub(crate) fn unsupported(what: &str) -> ! {
    say(&journal::unsupported(what));
    record(&Entry::Unsupported(what.to_owned()));
    process::exit(UNSUPPORTED)
}

pub(crate) struct Journal {
    on_error: OnError,
    /// The launches since the last new finding.
    idle_launches: u32,
    /// The births of NaNs, which are reported if such a NaN reaches the host.
    births: Vec<Finding>,
    draws: bool,
    /// The kind and the identity of each finding so far, by which repeats are dropped.
    seen: HashSet<(FindingKind, String)>,
    /// For each kind of finding that a line has had, whether the line allows it.
    allowed: HashMap<(FindingKind, Place), bool>,
    remarked: HashSet<Site>,
    /// The number of errors so far, repeats included.
    pub(crate) errors: u64,
}

impl Journal {
    pub(crate) fn from_environment() -> Self {
        Self {
            on_error: OnError::from_environment(),
            idle_launches: 0,
            births: Vec::new(),
            draws: env::var_os(MAP_VARIABLE).is_some(),
            seen: HashSet::new(),
            allowed: HashMap::new(),
            remarked: HashSet::new(),
            errors: 0,
        }
    }

    /// Reports a finding, unless its line allows it or one with the same kind and `identity` has been
    /// reported. The default identity is the source line.
    /// What follows an error depends on `on_error`.
    fn report(&mut self, finding: Finding, identity: Option<String>, draw: impl FnOnce() -> Map) {
        let is_allowed = |place: Place| {
            *self
                .allowed
                .entry((finding.kind, place))
                .or_insert_with_key(|(kind, place)| place.allows(*kind))
        };
        // A dropped write or a failed copy leaves memory unwritten, so these may only be its effects.
        let may_follow =
            finding.kind == FindingKind::UninitializedRead || finding.kind.may_be_meant();
        if finding.place.clone().is_some_and(is_allowed) || (may_follow && self.is_past_error()) {
            return;
        }
        let line = || {
            finding.place.as_ref().map_or_else(
                || finding.message.clone(),
                |place| format!("{}:{}", place.file, place.line),
            )
        };
        let (is_error, has_erred) = (!finding.kind.is_warning(), self.errors > 0);
        self.errors += u64::from(is_error);
        if !self.seen.insert((finding.kind, identity.unwrap_or_else(line))) {
            return;
        }
        say(&(finding.render(io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none())
            + "\n\n"));
        if !has_erred && (is_error || self.seen.len() == 1) {
            let subtitle = finding
                .place
                .as_ref()
                .map(|place| format!("{place}:  {}", place.text().unwrap_or_default().trim()));
            self.keep_map(true, || Map {
                title: format!("{}: {}", finding.kind, finding.message),
                subtitle: subtitle.unwrap_or_default(),
                ..draw()
            });
        }
        record(&Entry::Finding(Box::new(finding)));
        self.idle_launches = 0;
        crate::device::ending::ask_for_check();
        if is_error && self.on_error == OnError::Stop {
            process::exit(FAULT);
        }
    }

    fn is_past_error(&self) -> bool {
        self.errors > 0 && self.on_error == OnError::GoPast
    }

    /// Ends a program that has gone past an error.
    pub(crate) fn end_after_error(&self) {
        if self.is_past_error() {
            process::exit(FAULT);
        }
    }

    pub(crate) fn count_launch(&mut self) {
        self.idle_launches += u32::from(self.is_past_error());
        if self.idle_launches > MOST_IDLE_LAUNCHES {
            say(&format!(
                "note: the run ends here, after {MOST_IDLE_LAUNCHES} more launches with no new finding; `--keep-going` runs it to its end\n"
            ));
            process::exit(FAULT);
        }
    }

    fn keep_map(&self, at_fault: bool, draw: impl FnOnce() -> Map) {
        let folder = folder().filter(|_| at_fault || self.draws);
        if let Some(Err(error)) = folder.map(|folder| journal::keep_map(&folder, &draw(), at_fault))
        {
            say(&format!("cuport: the map could not be recorded: {error}\n"));
        }
    }

    /// Prints a note on why a call returns an error code, since the program may well ignore the code.
    /// Each site gets one note.
    pub(crate) fn remark(&mut self, sites: &Sites, site: Site, text: &str) {
        if self.remarked.insert(site) {
            say(&format!(
                "note: {}{text}\n",
                sites.place(site).map(|place| format!("{place}: ")).unwrap_or_default()
            ));
        }
    }
}
