//! The functions and the variables in the PTX that LLVM writes, by their names and their indices.

use std::collections::HashMap;

use cuport_syntax::ptx::{Datum, Function, Item, Module, Space};

pub(super) struct Symbols<'a> {
    pub(super) module: &'a Module<'a>,
    indices: HashMap<&'a str, usize>,
    pub(super) files: HashMap<u64, &'a str>,
}

impl<'a> Symbols<'a> {
    pub(super) fn new(module: &'a Module<'a>) -> Self {
        let (mut indices, mut files) = (HashMap::new(), HashMap::new());
        for (index, item) in module.items.iter().enumerate() {
            match item {
                Item::File(number, path) => _ = files.insert(*number, &**path),
                Item::Variable(it) if it.space == Space::Global => {
                    _ = indices.insert(&*it.name, index)
                }
                Item::Function(it) if it.body.is_some() || it.linkage == ".extern" => {
                    indices.insert(&it.signature.name, index);
                }
                _ => {}
            }
        }
        Self { module, indices, files }
    }

    pub(super) fn index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }

    pub(super) fn function(&self, index: usize) -> Option<&'a Function<'a>> {
        if let Item::Function(function) = &self.module.items[index] { Some(function) } else { None }
    }

    /// The elements of a variable's initialiser.
    pub(super) fn initial(&self, name: &str) -> Option<&'a [Datum]> {
        let Item::Variable(variable) = &self.module.items[self.index(name)?] else { return None };
        Some(&variable.initial)
    }
}
