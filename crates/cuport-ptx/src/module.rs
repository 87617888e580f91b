//! A loaded module: its variables in memory, and its kernels ready to be decoded.

use std::collections::HashMap;

use cuport_syntax::ptx::{Datum, Space, Variable};

use crate::memory::FUNCTION_WINDOW;
use crate::unit::Unit;
use crate::{AllocationKind, Bytes, Jitter, Memory, Site, SyntaxError};

/// Why a module could not be loaded.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)] // The messages are the documentation.
pub enum LoadError {
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error("there is no room for the variable `{0}`")]
    OutOfMemory(String),
}

/// What a top-level name refers to: the index of a unit, and an index into that unit's variables or
/// functions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    Variable(usize, usize),
    Function(usize, usize),
}

/// Who a source file belongs to, which decides how strictly its accesses are checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The user's own code.
    Own,
    /// A library such as CUB, which loads unwritten memory on purpose and synchronises in ways of
    /// its own.
    Library,
    /// A header whose functions, such as `atomicAdd`, do only what their caller asks. Code that is
    /// inlined from it is checked like its caller.
    Wrapper,
}

/// How a kernel is decoded.
#[derive(Debug, Clone, Copy)]
pub struct Decoding {
    /// Says who the source file at a given path belongs to.
    pub source: fn(&str) -> Source,
    /// How the kernel departs from its plain execution.
    pub jitter: Jitter,
    /// Whether the kernel notes which of its parts are reached.
    pub has_probes: bool,
}

impl Default for Decoding {
    fn default() -> Self {
        Self { source: |_| Source::Own, jitter: Jitter::default(), has_probes: false }
    }
}

/// PTX texts that are linked together.
pub struct Module {
    pub(crate) units: Vec<Unit>,
    /// All the definitions of each name, since several units may define the same one.
    symbols: HashMap<String, Vec<Symbol>>,
    addresses: HashMap<Symbol, u64>,
    /// The functions whose addresses are taken, by unit and index.
    pub(crate) pointed_to: Vec<(usize, usize)>,
}

impl Module {
    /// The PTX that defines the function `name`.
    pub fn text_of(&self, name: &str) -> Option<&str> {
        let Symbol::Function(unit, _) = self.find(name, 0)? else { return None };
        Some(&self.units[unit].text)
    }

    /// Parses `texts` and puts their variables into `memory`. For each `__managed__` variable,
    /// `managed` is called with its address and size, and supplies bytes that the host can reach
    /// too.
    pub fn load(
        texts: Vec<String>,
        memory: &mut Memory,
        mut managed: impl FnMut(u64, u64) -> Option<Bytes>,
    ) -> Result<Self, LoadError> {
        crate::vectors::detect();
        let units =
            texts.into_iter().map(Unit::parse).collect::<Result<Vec<Unit>, SyntaxError>>()?;
        let (mut symbols, mut addresses) = (HashMap::<String, Vec<Symbol>>::new(), HashMap::new());
        for (u, unit) in units.iter().enumerate() {
            for (f, function) in unit.functions.iter().enumerate() {
                symbols.entry(function.name.clone()).or_default().push(Symbol::Function(u, f));
                addresses
                    .insert(Symbol::Function(u, f), FUNCTION_WINDOW + 16 * addresses.len() as u64);
            }
            for (v, variable) in unit.variables.iter().enumerate() {
                let Variable { name, size, space, .. } = variable;
                if variable.is_extern && *space != Space::Shared {
                    continue;
                }
                symbols.entry(name.clone()).or_default().push(Symbol::Variable(u, v));
                let address = match space {
                    Space::Global if variable.is_managed => {
                        memory.reserve(*size).and_then(|base| {
                            memory.insert(
                                base,
                                managed(base, *size)?,
                                AllocationKind::Managed,
                                Site::default(),
                            );
                            Some(base)
                        })
                    }
                    Space::Global => memory.allocate(
                        *size,
                        AllocationKind::Variable(name.clone()),
                        Site::default(),
                    ),
                    Space::Const => memory.allocate(
                        *size,
                        AllocationKind::Constant(name.clone()),
                        Site::default(),
                    ),
                    _ => continue,
                };
                addresses.insert(
                    Symbol::Variable(u, v),
                    address.ok_or_else(|| LoadError::OutOfMemory(name.clone()))?,
                );
            }
        }
        let mut module = Self { units, symbols, addresses, pointed_to: Vec::new() };
        module.initialise(memory);
        let mentions = module
            .units
            .iter()
            .enumerate()
            .flat_map(|(u, unit)| unit.mentions.iter().map(move |name| (name, u)));
        let functions = mentions.filter_map(|(name, u)| match module.find(name, u)? {
            Symbol::Function(u, f) => {
                Some((u, f)).filter(|_| !module.units[u].functions[f].is_kernel)
            }
            Symbol::Variable(..) => None,
        });
        module.pointed_to = functions.collect();
        Ok(module)
    }

    fn initialise(&self, memory: &mut Memory) {
        for (u, unit) in self.units.iter().enumerate() {
            for (v, variable) in unit.variables.iter().enumerate() {
                let address = self.address(Symbol::Variable(u, v));
                let Some(allocation) = address.and_then(|address| memory.live_mut(address, 1))
                else {
                    continue;
                };
                for (element, datum) in
                    allocation.bytes.chunks_mut(variable.ty.bytes() as usize).zip(&variable.initial)
                {
                    let bits = match datum {
                        Datum::Number(number) => number.bits_as(variable.ty),
                        Datum::Address { symbol, offset, mask, .. } => {
                            let address = self
                                .find(symbol, u)
                                .and_then(|symbol| self.address(symbol))
                                .unwrap_or(0);
                            (address.wrapping_add(*offset) & mask)
                                .unbounded_shr(mask.trailing_zeros())
                        }
                    };
                    element.copy_from_slice(&bits.to_le_bytes()[..element.len()]);
                }
            }
        }
    }

    /// What `name` refers to in `unit`: that unit's own definition, or else the module's first.
    pub(crate) fn find(&self, name: &str, unit: usize) -> Option<Symbol> {
        let all = self.symbols.get(name)?;
        let own = all.iter().find(|(Symbol::Variable(u, _) | Symbol::Function(u, _))| *u == unit);
        own.or(all.first()).copied()
    }

    pub(crate) fn address(&self, symbol: Symbol) -> Option<u64> {
        self.addresses.get(&symbol).copied()
    }

    /// The address and size of a global or constant variable.
    pub fn variable(&self, name: &str) -> Option<(u64, u64)> {
        let symbol @ Symbol::Variable(u, v) = self.find(name, 0)? else { return None };
        Some((self.address(symbol)?, self.units[u].variables[v].size))
    }

    /// The name and the address of each function.
    pub fn functions(&self) -> impl Iterator<Item = (&str, u64)> {
        self.addresses.iter().filter_map(|(symbol, &address)| match *symbol {
            Symbol::Function(u, f) => Some((&*self.units[u].functions[f].name, address)),
            Symbol::Variable(..) => None,
        })
    }

    /// Frees the module's variables.
    pub fn unload(self, memory: &mut Memory, site: Site) {
        self.addresses.into_values().for_each(|address| memory.free(address, site));
    }

    /// A number that is unique to the kernel `name` within this module, or `None` if there is no
    /// such kernel.
    pub fn kernel_index(&self, name: &str) -> Option<usize> {
        let Symbol::Function(u, f) = self.find(name, 0)? else { return None };
        self.units[u].functions[f].is_kernel.then_some(f * self.units.len() + u)
    }
}
