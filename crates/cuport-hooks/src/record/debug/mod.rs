//! What the program's debug information says: the lines of a stack, and the types of names.

mod scope;
mod types;

use std::sync::Arc;

use cuport_data::Element;
use cuport_finding::Place;
use cuport_source::{Call, Entry, Executable};

use super::process;

/// A guess at the element type of some memory, and at the name of its variable.
#[derive(Clone)]
pub(crate) struct Guess {
    pub(crate) element: Arc<Element>,
    pub(crate) variable: Option<Arc<str>>,
    /// If the pointer is the address of one variable or member, the size of that. A longer copy runs on
    /// into other data, so the guess does not fit it.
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

/// The running program's debug information. If there is none, every lookup finds nothing.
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

    /// The frames for a stack of return addresses. A return address lies just past its call, so the
    /// byte before it is looked up.
    pub(crate) fn frames(&self, stack: &[u64]) -> Vec<Frame<'_>> {
        stack
            .iter()
            .filter_map(|address| self.0.calls_at(address.wrapping_sub(1)))
            .flatten()
            .map(|Call { place, function, address }| Frame { place, function, address })
            .collect()
    }

    /// The pointers among the parameters of the kernel whose host function is `stub`.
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

    /// The type that the global pointer `name` points to, if it is declared in the translation unit of
    /// a call in progress.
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
