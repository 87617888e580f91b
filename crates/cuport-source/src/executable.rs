//! The file of the running program: the calls at an instruction, and where its variables lie.

use std::fs;

use addr2line::gimli::{self, LittleEndian, Operation};
use cuport_finding::Place;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::{Entry, Reader};

/// The running program's executable. If it has no debug information or symbols, the lookups find
/// nothing.
pub struct Executable {
    file: Option<object::File<'static>>,
    context: Option<addr2line::Context<Reader>>,
    /// What is added to an address in the file to get the address in memory.
    shift: u64,
}

/// A call in progress, which may be an inlined one.
pub struct Call<'a> {
    /// The line that it has reached.
    pub place: Place,
    /// The function that was called.
    pub function: Option<Entry<'a>>,
    /// The instruction that it has reached, as an address in the file.
    pub address: u64,
}

/// A variable on the stack or in static memory.
#[derive(Clone)]
pub struct Variable {
    /// The variable's name, which is mangled if it comes from the symbol table.
    pub name: String,
    /// A global's address, or a local's offset from its canonical frame address (DWARF's CFA). A
    /// negative offset is stored wrapped.
    pub start: u64,
    /// The variable's size in bytes.
    pub size: u64,
    /// Whether it is known to be one number or one pointer.
    pub is_scalar: bool,
}

/// The type of a function's parameter, or the type that it points to.
pub struct Parameter {
    /// The name of that type.
    pub name: String,
    /// The bytes in a value of it.
    pub size: u64,
    /// Whether the parameter points to such a value.
    pub is_pointer: bool,
}

impl Executable {
    /// Reads `/proc/self/exe`. `entry` is the address in memory of the program's first instruction,
    /// which tells where the file was loaded.
    pub fn open(entry: u64) -> Self {
        let bytes: &'static [u8] = fs::read("/proc/self/exe").unwrap_or_default().leak();
        let Ok(file) = object::File::parse(bytes) else {
            return Self { file: None, context: None, shift: 0 };
        };
        let sections = gimli::Dwarf::load(|section| {
            let data = file.section_by_name(section.name()).and_then(|found| found.data().ok());
            Ok::<Reader, gimli::Error>(Reader::new(data.unwrap_or_default(), LittleEndian))
        });
        let context = sections.and_then(addr2line::Context::from_dwarf).ok();
        Self { context, shift: entry.wrapping_sub(file.entry()), file: Some(file) }
    }

    /// The calls that are in progress at an instruction, innermost first.
    pub fn calls_at(&self, address: u64) -> Option<Vec<Call<'_>>> {
        let (context, address) = (self.context.as_ref()?, address.wrapping_sub(self.shift));
        let unit = context.find_dwarf_and_unit(address).skip_all_loads()?;
        let mut found = context.find_frames(address).skip_all_loads().ok()?;
        let mut calls = Vec::new();
        while let Ok(Some(frame)) = found.next() {
            let place =
                frame.location.and_then(|at| Some(Place { file: at.file?.into(), line: at.line? }));
            let function = frame.dw_die_offset.and_then(|offset| Entry::at(unit, offset));
            calls.extend(place.filter(|place| place.line > 0).map(|place| Call {
                place,
                function,
                address,
            }));
        }
        Some(calls)
    }

    /// The parameters of the function that starts at `address`, as far as their types are known.
    pub fn parameters(&self, address: u64) -> Vec<Option<Parameter>> {
        let function = self.calls_at(address).and_then(|mut calls| calls.pop()?.function);
        let parameter = |entry: Entry<'_>| {
            let own = entry.of_type()?;
            let is_pointer = own.tag() == gimli::DW_TAG_pointer_type;
            let ty = if is_pointer { own.of_type()? } else { own };
            let size = ty.size().filter(|_| ty.tag() != gimli::DW_TAG_reference_type)?;
            Some(Parameter {
                name: ty.name().or_else(|| entry.alias()).unwrap_or_default(),
                size,
                is_pointer,
            })
        };
        function.iter().flat_map(Entry::parameters).map(parameter).collect()
    }

    /// The variables in static memory, by address.
    pub fn globals(&self) -> Vec<Variable> {
        let symbols = self.file.iter().flat_map(Object::symbols);
        let data = symbols.filter(|symbol| {
            symbol.kind() == SymbolKind::Data && symbol.is_definition() && symbol.size() > 0
        });
        let mut globals = Vec::from_iter(data.map(|symbol| Variable {
            name: symbol.name().unwrap_or_default().into(),
            start: symbol.address().wrapping_add(self.shift),
            size: symbol.size(),
            is_scalar: false,
        }));
        globals.sort_by_key(|global| (global.start, global.size));
        globals
    }

    /// The variables that are in scope at an instruction, and have a fixed place in its frame.
    pub fn locals(&self, address: u64) -> Vec<Variable> {
        let calls = self.calls_at(address).unwrap_or_default();
        let Some(Call { function: Some(function), address, .. }) = calls.last() else {
            return Vec::new();
        };
        let is_known =
            matches!(function.operation(gimli::DW_AT_frame_base), Some(Operation::CallFrameCFA));
        let mut entries = if is_known { function.children() } else { Vec::new() };
        let mut locals = Vec::new();
        while let Some(entry) = entries.pop() {
            match (entry.tag(), entry.operation(gimli::DW_AT_location)) {
                (gimli::DW_TAG_lexical_block | gimli::DW_TAG_inlined_subroutine, _)
                    if !entry.excludes(*address) =>
                {
                    entries.extend(entry.children())
                }
                (_, Some(Operation::FrameOffset { offset })) => {
                    let variable = |ty: Entry<'_>| {
                        Some(Variable {
                            name: entry.name().unwrap_or_default(),
                            start: offset as u64,
                            size: ty.size()?,
                            is_scalar: matches!(
                                ty.tag(),
                                gimli::DW_TAG_base_type | gimli::DW_TAG_pointer_type
                            ),
                        })
                    };
                    locals.extend(entry.of_type().and_then(variable));
                }
                _ => {}
            }
        }
        locals
    }
}
