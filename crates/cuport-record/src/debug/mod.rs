//! What the program's debug information says: the lines of a stack, and the types of names.

mod entry;
mod scope;
mod types;

use std::fs;
use std::sync::Arc;

use addr2line::gimli::{self, EndianSlice, LittleEndian};
use cuport_data::Element;
use cuport_finding::Place;
use object::{Object, ObjectSection};

use self::entry::Entry;
use crate::process;

type Reader = EndianSlice<'static, LittleEndian>;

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

/// A call in progress, which may be an inlined one.
pub(crate) struct Frame<'a> {
    pub(crate) place: Place,
    function: Option<Entry<'a>>,
    address: u64,
}

/// Without debug information, it knows nothing.
pub(crate) struct Program {
    context: Option<addr2line::Context<Reader>>,
    /// From an address in the file to one in memory.
    shift: u64,
}

impl Guess {
    /// Whether `size` bytes can be of this type.
    pub(crate) fn fits(&self, size: u64) -> bool {
        let own = self.element.size();
        (size < own || size.is_multiple_of(own)) && self.most_bytes.is_none_or(|most| size <= most)
    }
}

impl Program {
    pub(crate) fn open() -> Self {
        let bytes: &'static [u8] = fs::read("/proc/self/exe").unwrap_or_default().leak();
        let Ok(file) = object::File::parse(bytes) else { return Self { context: None, shift: 0 } };
        let sections = gimli::Dwarf::load(|section| {
            let data = file.section_by_name(section.name()).and_then(|found| found.data().ok());
            Ok::<Reader, gimli::Error>(Reader::new(data.unwrap_or_default(), LittleEndian))
        });
        let context = sections.and_then(addr2line::Context::from_dwarf).ok();
        Self { context, shift: process::entry().wrapping_sub(file.entry()) }
    }

    /// The calls that are in progress at an instruction, innermost first.
    fn frames_at(&self, address: u64) -> Option<Vec<Frame<'_>>> {
        let (context, address) = (self.context.as_ref()?, address.wrapping_sub(self.shift));
        let unit = context.find_dwarf_and_unit(address).skip_all_loads()?;
        let (mut found, mut frames) =
            (context.find_frames(address).skip_all_loads().ok()?, Vec::new());
        while let Ok(Some(frame)) = found.next() {
            let place =
                frame.location.and_then(|at| Some(Place { file: at.file?.into(), line: at.line? }));
            let function = frame.dw_die_offset.and_then(|offset| Entry::at(unit, offset));
            frames.extend(place.filter(|place| place.line > 0).map(|place| Frame {
                place,
                function,
                address,
            }));
        }
        Some(frames)
    }

    /// The calls of a stack of return addresses, each of which lies just behind its call.
    pub(crate) fn frames(&self, stack: &[u64]) -> Vec<Frame<'_>> {
        stack
            .iter()
            .filter_map(|address| self.frames_at(address.wrapping_sub(1)))
            .flatten()
            .collect()
    }

    /// Those of the kernel whose host function is `stub`.
    pub(crate) fn pointers(&self, stub: u64) -> Vec<Pointer> {
        let function = self.frames_at(stub).and_then(|mut frames| frames.pop()?.function);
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
