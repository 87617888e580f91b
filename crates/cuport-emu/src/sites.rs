//! Sites: a site is the call stack of a CUDA call or of an instruction in a kernel, kept as a small
//! number. A host stack is stored as return addresses, which are resolved to source lines only when
//! needed.

use std::collections::HashMap;
use std::fs;
use std::sync::Arc;

use cuport_finding::Place;
use cuport_ptx::{Location, Site};

const DEEPEST: usize = 48;

/// The user's own lines, innermost first.
fn own(mut places: Vec<Place>) -> Vec<Place> {
    places.retain(Place::is_own);
    for place in places.iter_mut().filter(|place| place.file.contains("/../")) {
        if let Ok(path) = fs::canonicalize(&place.file) {
            place.file = path.to_string_lossy().into_owned();
        }
    }
    places.dedup();
    places
}

pub(crate) fn own_lines(stack: &[Location]) -> Vec<Place> {
    own(stack
        .iter()
        .map(|location| Place { file: location.file.to_string(), line: location.line })
        .collect())
}

pub(crate) fn own_line(stack: &[Location]) -> Option<Place> {
    own_lines(stack).into_iter().next()
}

#[derive(PartialEq, Eq, Hash)]
enum Stack {
    Host(&'static str, Vec<usize>),
    Device(Vec<Location>),
}

/// All sites so far. They are numbered from 1, so the default [`Site`] stands for an unknown place.
#[derive(Default)]
pub(crate) struct Sites {
    stacks: Vec<Arc<Stack>>,
    known: HashMap<Arc<Stack>, Site>,
}

/// The return addresses of this thread, innermost first.
pub(crate) fn trace() -> Vec<usize> {
    let mut addresses = Vec::new();
    backtrace::trace(|frame| {
        addresses.push(frame.ip() as usize);
        addresses.len() < DEEPEST
    });
    addresses
}

impl Sites {
    fn intern(&mut self, stack: Stack) -> Site {
        *self.known.entry(Arc::new(stack)).or_insert_with_key(|stack| {
            self.stacks.push(stack.clone());
            Site(self.stacks.len() as u32)
        })
    }

    /// The site of this thread's current stack. `call` is the CUDA function in progress, and is empty
    /// in the signal handler.
    pub(crate) fn here(&mut self, call: &'static str) -> Site {
        let mut addresses = trace();
        if call.is_empty() {
            // This library's frames are followed by the signal's return trampoline, and then by the
            // faulting instruction. A lookup expects a return address and steps back by one byte, so
            // the faulting address is raised by one.
            let library = crate::process::owner(addresses[0]);
            let signal =
                addresses.iter().position(|&address| crate::process::owner(address) != library);
            if let Some(faulty) = signal.and_then(|signal| addresses.get_mut(signal + 1)) {
                *faulty += 1;
            }
        }
        self.intern(Stack::Host(call, addresses))
    }

    pub(crate) fn on_device(&mut self, stack: Vec<Location>) -> Site {
        self.intern(Stack::Device(stack))
    }

    fn stack(&self, site: Site) -> Option<&Stack> {
        self.stacks.get((site.0 as usize).checked_sub(1)?).map(Arc::as_ref)
    }

    /// The CUDA function that was called at `site`.
    pub(crate) fn call(&self, site: Site) -> &'static str {
        match self.stack(site) {
            Some(Stack::Host(call, _)) => call,
            _ => "",
        }
    }

    pub(crate) fn place(&self, site: Site) -> Option<Place> {
        self.places(site).into_iter().next()
    }

    /// The user's line, and the lines of the calls that led there.
    pub(crate) fn places(&self, site: Site) -> Vec<Place> {
        let addresses = match self.stack(site) {
            Some(Stack::Host(_, addresses)) => addresses,
            Some(Stack::Device(stack)) => return own_lines(stack),
            None => return Vec::new(),
        };
        let mut places = Vec::new();
        for &address in addresses {
            backtrace::resolve(address as *mut _, |symbol| {
                let place = symbol.filename().zip(symbol.lineno().filter(|&line| line != 0));
                places.extend(
                    place.map(|(file, line)| Place {
                        file: file.to_string_lossy().into_owned(),
                        line,
                    }),
                );
            });
        }
        own(places)
    }
}
