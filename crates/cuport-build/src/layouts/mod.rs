//! The layouts of the kernels' parameters, as nvcc's device compiler has them.

mod dwarf;
mod probe;
mod table;

use std::collections::HashSet;
use std::path::Path;

use self::dwarf::{Id, Kind, Program};
use self::probe::Probe;
use crate::signatures::{self, Kernel};

/// The words of which C++ spells numbers and pointers to them.
const PLAIN: [&str; 13] = [
    "", "bool", "char", "const", "double", "float", "int", "long", "short", "signed", "unsigned",
    "void", "volatile",
];

/// The table for `#[kernels]`. `compile` gives the PTX, with debug information, of `source` between
/// two pieces of C++. A file that builds by itself never fails here: less of it is checked, and a
/// warning says so.
pub(crate) fn table(
    source: &Path,
    kernels: &[Kernel],
    compile: impl Fn([&str; 2]) -> Option<String>,
) -> String {
    let read = |around: [&str; 2]| {
        let names: HashSet<&str> = kernels.iter().map(|kernel| &*kernel.identity).collect();
        let is_wanted = |name: &str| {
            name.starts_with(probe::KERNEL) || names.contains(&*signatures::identity(name))
        };
        Program::read(&compile(around)?, is_wanted).ok()
    };
    let warn = |what: &str| {
        println!("cargo::warning={}: {what}; compare them with Rust's yourself", source.display());
    };

    let mut probe = Probe::default();
    let mut roots = Vec::new();
    for kernel in kernels {
        for (index, spelt) in kernel.parameters.iter().enumerate() {
            if !spelt.split([' ', '*']).all(|word| PLAIN.contains(&word)) {
                roots.push((kernel, index, probe.add(spelt)));
            }
        }
    }
    let program = if roots.is_empty() {
        // The names of numbers say all that there is to say.
        Program::default()
    } else if let Some(first) = read(probe.source()) {
        let mut search = Search { program: &first, probe: &mut probe, seen: HashSet::new() };
        let roots = roots.iter().filter_map(|(kernel, index, name)| {
            Some((*parameters(&first, kernel)?.get(*index)?, name))
        });
        for (id, name) in roots.map(|(id, name)| (innermost(&first, id), name)) {
            if search.seen.insert(id) {
                search.visit(id, name);
            }
        }
        match search.found_more() {
            true => read(probe.source()).unwrap_or_else(|| {
                warn("nvcc does not tell the alignments of the structs behind inner pointers");
                first
            }),
            false => first,
        }
    } else if let Some(bare) = read(["", ""]) {
        warn("nvcc does not tell the alignments of the kernels' structs");
        bare
    } else {
        warn("`nvcc -G` does not tell the layouts of the kernels' structs");
        Program::default()
    };
    let kernels: Vec<(&str, &[Id])> = kernels
        .iter()
        .filter_map(|kernel| Some((&*kernel.entry, parameters(&program, kernel)?)))
        .collect();
    table::render(&program, &probe::alignments(&program), &kernels)
}

fn parameters<'a>(program: &'a Program, kernel: &Kernel) -> Option<&'a [Id]> {
    let found = program.functions.get(&kernel.entry).or_else(|| {
        let mut all = program.functions.iter();
        Some(all.find(|(name, _)| signatures::identity(name) == kernel.identity)?.1)
    });
    found.map(Vec::as_slice)
}

/// What is left of a type without its pointers and array bounds.
fn innermost(program: &Program, id: Id) -> Id {
    match program.types[&id].kind {
        Kind::Pointer(inner) | Kind::Array(inner) => innermost(program, inner),
        _ => id,
    }
}

/// Adds the structs inside parameters to a probe. They can be named only once their fields are known.
struct Search<'a> {
    program: &'a Program,
    probe: &'a mut Probe,
    seen: HashSet<Id>,
}

impl Search<'_> {
    /// `name` is a type in the probe that has the fields of `id`.
    fn visit(&mut self, id: Id, name: &str) {
        for field in self.program.types[&id].fields() {
            let inner = innermost(self.program, field.id);
            if field.name.is_empty() {
                self.visit(inner, name);
            } else if !self.program.types[&inner].fields().is_empty() && self.seen.insert(inner) {
                let name = self.probe.add_field(name, &field.name);
                self.visit(inner, &name);
            }
        }
    }

    /// Whether another compilation would tell more. A struct that is only held by value needs none:
    /// it is aligned if the struct around it is.
    fn found_more(&self) -> bool {
        let known = probe::alignments(self.program);
        self.program.types.values().any(|it| {
            matches!(it.kind, Kind::Pointer(id) if self.seen.contains(&id)
                && !self.program.types[&id].fields().is_empty()
                && !known.contains_key(&id))
        })
    }
}
