use std::fmt;

use serde::{Deserialize, Serialize};

use crate::FindingKind;

/// A line of a source file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    /// The path that the compiler saw.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

impl Place {
    /// The file's name without its folder.
    pub fn file_name(&self) -> &str {
        self.file.rsplit('/').next().unwrap_or_default()
    }

    /// Whether the line has the comment `cuport: allow(KIND)`, which may list several kinds.
    pub fn allows(&self, kind: FindingKind) -> bool {
        let text = self.text().unwrap_or_default();
        let lists = text
            .split("cuport:")
            .skip(1)
            .filter_map(|rest| rest.trim_start().strip_prefix("allow(")?.split_once(')'));
        lists.flat_map(|(list, _)| list.split(',')).any(|name| name.trim() == kind.to_string())
    }

    /// The text of the line, if the file can be read.
    pub fn text(&self) -> Option<String> {
        let bytes = std::fs::read(&self.file).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let line = text.lines().nth((self.line as usize).checked_sub(1)?)?;
        Some(line.trim_start_matches('\u{feff}').to_owned())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file_name(), self.line)
    }
}

/// Another place that has a part in a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Related {
    /// Such as "allocated here".
    pub label: String,
    /// The line that the label describes.
    #[serde(flatten)]
    pub place: Place,
}

/// The first thread that was seen to be at fault.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thread {
    /// The kernel's name, demangled.
    pub kernel: String,
    /// The block's index.
    pub block: [u32; 3],
    /// The thread's index.
    pub thread: [u32; 3],
}

impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [block, thread] = [self.block, self.thread].map(|[x, y, z]| format!("({x},{y},{z})"));
        write!(f, "in kernel `{}`, block {block}, thread {thread}", self.kernel)
    }
}

/// One bug, however many threads ran into it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// What sort of bug it is.
    pub kind: FindingKind,
    /// The headline.
    pub message: String,
    /// The user's own line. A program built without line information has none.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// The thread at fault, if the finding is in a kernel.
    #[serde(flatten)]
    pub thread: Option<Thread>,
    /// Other lines that have a part in the bug, such as the callers and the allocation.
    pub related: Vec<Related>,
    /// Further facts.
    pub notes: Vec<String>,
    /// How to mend the bug.
    pub help: String,
}

impl Finding {
    /// A finding that has no places yet.
    pub fn new(kind: FindingKind, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            place: None,
            thread: None,
            related: Vec::new(),
            notes: Vec::new(),
            help: help.into(),
        }
    }

    /// Places the finding at the first line of `stack`, and adds the next two lines as its callers.
    #[must_use]
    pub fn at(mut self, stack: Vec<Place>) -> Self {
        let mut stack = stack.into_iter();
        self.place = stack.next();
        let callers = stack.take(2).map(|place| Related { label: "called here".into(), place });
        self.related.splice(..0, callers);
        self
    }

    /// Adds a related place, if it is known.
    #[must_use]
    pub fn with(mut self, label: impl Into<String>, place: Option<Place>) -> Self {
        self.related.extend(place.map(|place| Related { label: label.into(), place }));
        self
    }

    /// Adds a note.
    #[must_use]
    pub fn noting(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}
