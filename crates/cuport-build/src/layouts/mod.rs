//! Finds the layouts that nvcc's device compiler gives the parameters of C++ kernels, so that
//! `#[kernels]` can check the Rust types against them.

mod dwarf;
mod probe;
mod table;

use std::collections::HashSet;
use std::path::Path;

use cuport_syntax::ptx::Module;

use self::dwarf::{Id, Program, TypeKind};
use self::probe::Probe;
use crate::signatures::{self, Kernel};

/// The words that make up C++'s number types and pointers to them. A parameter that is spelt with
/// these alone has no layout to measure.
const PLAIN: [&str; 13] = [
    "", "bool", "char", "const", "double", "float", "int", "long", "short", "signed", "unsigned",
    "void", "volatile",
];

/// Returns the table of layouts that `#[kernels]` includes, as Rust source.
///
/// `compile` takes two pieces of C++, puts them before and after `source`, and returns the PTX with
/// debug information. If that compilation fails, the build goes on: fewer layouts are checked, and
/// a warning says so.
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
        Program::read(&Module::parse(&compile(around)?).ok()?, is_wanted).ok()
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
        // Every parameter is a number or a pointer to one, which the kernel's signature describes
        // fully.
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

/// Returns the type that remains when all pointers and array bounds are stripped from `id`.
fn innermost(program: &Program, id: Id) -> Id {
    match program.types[&id].kind {
        TypeKind::Pointer(inner) | TypeKind::Array(inner) => innermost(program, inner),
        _ => id,
    }
}

/// A walk over the parameters' types that adds the structs inside them to the probe. C++ code can
/// name such a struct only through a field, so the walk needs the fields from a first compilation.
struct Search<'a> {
    program: &'a Program,
    probe: &'a mut Probe,
    seen: HashSet<Id>,
}

impl Search<'_> {
    /// Adds the structs that the fields of `id` lead to. `name` is the probe's C++ name for a type
    /// that has those fields.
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

    /// Whether a struct behind a pointer still has an unknown alignment, which compiling the probe
    /// again would reveal. A struct that is only held by value needs no measuring: it is aligned if
    /// the struct around it is.
    fn found_more(&self) -> bool {
        let known = probe::alignments(self.program);
        self.program.types.values().any(|it| {
            matches!(it.kind, TypeKind::Pointer(id) if self.seen.contains(&id)
                && !self.program.types[&id].fields().is_empty()
                && !known.contains_key(&id))
        })
    }
}
