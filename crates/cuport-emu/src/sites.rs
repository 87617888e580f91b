//! Places in the program. Calls record return addresses; only a finding turns them into lines.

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

/// The default [`Site`] is none of these, and stands for an unknown place.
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

    /// `call` is empty in the handler of a signal.
    pub(crate) fn here(&mut self, call: &'static str) -> Site {
        let mut addresses = trace();
        if call.is_empty() {
            // After this library's frames come the signal's return, and the instruction at fault.
            // Lookups expect a return address, which lies just behind the instruction meant.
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

    /// The CUDA function that was called there.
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
