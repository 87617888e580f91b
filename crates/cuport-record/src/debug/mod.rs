//! What the program's debug information says: the lines of a stack, and the types of names.

mod scope;
mod types;

use std::sync::Arc;

use cuport_data::Element;
use cuport_finding::Place;
use cuport_source::{Call, Entry, Executable};

use crate::process;

/// What some memory may hold.
#[derive(Clone)]
pub(crate) struct Guess {
    pub(crate) element: Arc<Element>,
    pub(crate) variable: Option<Arc<str>>,
    /// For the address of a variable or a member, its size. A longer copy goes on into something else.
    most_bytes: Option<u64>,
}

/// A pointer that a kernel gets, as a parameter or inside one.
pub(crate) struct Pointer {
    pub(crate) parameter: u64,
    pub(crate) offset: u64,
    pub(crate) guess: Option<Guess>,
}

/// A call in progress, with the names that are in scope there.
pub(crate) struct Frame<'a> {
    pub(crate) place: Place,
    function: Option<Entry<'a>>,
    address: u64,
}

/// Without debug information, it knows nothing.
pub(crate) struct Program(Executable);

impl Guess {
    /// Whether `size` bytes can be of this type.
    pub(crate) fn fits(&self, size: u64) -> bool {
        let own = self.element.size();
        (size < own || size.is_multiple_of(own)) && self.most_bytes.is_none_or(|most| size <= most)
    }
}

impl Program {
    pub(crate) fn open() -> Self {
        Self(Executable::open(process::entry()))
    }

    /// The calls of a stack of return addresses, each of which lies just behind its call.
    pub(crate) fn frames(&self, stack: &[u64]) -> Vec<Frame<'_>> {
        stack
            .iter()
            .filter_map(|address| self.0.calls_at(address.wrapping_sub(1)))
            .flatten()
            .map(|Call { place, function, address }| Frame { place, function, address })
            .collect()
    }

    /// Those of the kernel whose host function is `stub`.
    pub(crate) fn pointers(&self, stub: u64) -> Vec<Pointer> {
        let function = self.0.calls_at(stub).and_then(|mut calls| calls.pop()?.function);
        let mut pointers = Vec::new();
        for (parameter, entry) in (0..).zip(function.iter().flat_map(Entry::parameters)) {
            // nvcc renames some parameters.
            let variable = entry.name().filter(|name| !name.starts_with("__")).map(Arc::from);
            entry.of_type().inspect(|passed| {
                types::pointers(passed, 0, &mut |offset, target| {
                    let guess = target.and_then(|target| types::guess(&target, variable.clone()));
                    pointers.push(Pointer { parameter, offset, guess });
                });
            });
        }
        pointers
    }

    /// What the global pointer `name` leads to, if one of the calls in progress can see it.
    pub(crate) fn behind_global(&self, name: &str) -> Option<Guess> {
        let mut found = None;
        backtrace::trace(|call| {
            let frames = self.frames(&[call.ip() as u64]);
            let variable =
                frames.iter().find_map(|frame| scope::global(frame.function.as_ref()?, name));
            found = variable.and_then(|variable| {
                types::guess(&variable.of_type()?.of_type()?, Some(name.into()))
            });
            found.is_none()
        });
        found
    }
}
