//! Writes the host's side, as a module for each source file.

mod boundary;
mod library;
mod lookups;
mod memory;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

pub(super) use self::memory::in_heap;
use super::Module;
use crate::launcher::Interface;
use crate::pointers::{Analysis, Memory};
use crate::rust::identifier;
use crate::tree::{Export, Program, Storage};
use crate::{Exported, HostDraft, Options};

const ROOT: &str = "//! The host's side of the port, drafted from the legacy program's, with a module for each of its files.

// The names, the constants and the order of things are the original's. Take these away as you tidy up.
#![allow(missing_docs, nonstandard_style, unused, unused_comparisons)]
#![allow(arithmetic_overflow, unconditional_panic, clippy::all)]

use cuport_host::prelude::*;

use crate::kernels;

";
/// The names that a module cannot have, and the one for cuport's own headers.
const TAKEN: [&str; 10] = [
    boundary::MODULE,
    "library",
    "standard",
    "thrust",
    "mod_",
    "c",
    "cuda",
    "cutil",
    "kernels",
    "std",
];
const HELPERS: &str = "helpers";

impl Module<'_> {
    /// The name of the module for what `file` defines. That of the root is empty.
    pub(super) fn module_of(&self, file: &str) -> String {
        let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
        let stem = identifier(&stem.to_lowercase().replace(|c: char| !c.is_ascii(), "_"));
        match stem {
            _ if !self.program.is_host || file.is_empty() => String::new(),
            _ if let Some(name) = crate::tree::stand_in(file) => name.into(),
            _ if self.program.system_files.contains(file) => HELPERS.into(),
            // The ending keeps a module apart from a struct of the same name.
            stem if TAKEN.contains(&&*stem)
                || stem == HELPERS
                || !stem.starts_with(char::is_alphabetic)
                || self.program.records.iter().any(|it| it.name == stem) =>
            {
                format!("file_{stem}")
            }
            stem => stem,
        }
    }
}

/// How many of the variables that are pointers in C are not checked ones in Rust, and how many are.
fn pointer_counts(program: &Program, module: &Module<'_>) -> [usize; 2] {
    let mut is_checked = HashMap::new();
    for instance in module
        .functions
        .keys()
        .map(|&id| &module.analysis[id])
        .filter(|it| !program.system_files.contains(&program[it.function].start.file))
    {
        for (id, home) in instance.homes().filter(|&(id, _)| {
            program[id].storage != Storage::Device
                && (program[id].ty.is_pointer() || program[id].owner.is_some())
        }) {
            let regions = &module.analysis.regions;
            *is_checked.entry(id).or_default() |= program[id].owner.is_none()
                && regions.target(home).is_none_or(|it| regions.memory(it) == Memory::Heap);
        }
    }
    [false, true].map(|wanted| is_checked.values().filter(|&&it: &&bool| it == wanted).count())
}

pub(crate) fn modules(program: &Program, interface: &Interface, options: &Options) -> HostDraft {
    let (analysis, mut refused) = (Analysis::of(program, &program.roots, options), HashMap::new());
    let apart = HashSet::from_iter(program.functions.iter().map(|it| &*it.name));
    loop {
        let mut module = Module::new(program, &analysis, options, refused);
        module.interface = Some(interface);
        module.function(analysis.kernel(program.roots[0]));
        let unexported = module.add_boundary();
        let mut texts = module.items.print(&apart);
        refused = module.newly_refused();
        if refused.is_empty() || !module.refused.is_empty() {
            let root = texts.remove("").unwrap_or_default();
            let declared =
                texts.keys().map(|name| format!("mod {name};\n")).chain(["\n".into()]).chain(
                    texts
                        .keys()
                        .filter(|it| *it != boundary::MODULE)
                        .map(|name| format!("use self::{name}::*;\n")),
                );
            let root = format!("{ROOT}{}\n{root}", String::from_iter(declared));
            let mut files = BTreeMap::from_iter(
                texts
                    .into_iter()
                    .map(|(name, text)| (name + ".rs", format!("use super::*;\n\n{text}"))),
            );
            files.insert("mod.rs".into(), root);
            if let Some(text) = files.get_mut(&format!("{}.rs", boundary::MODULE)) {
                text.insert_str(0, boundary::HEAD);
            }
            let exported = |export: &Export| Exported {
                prototype: export.prototype.clone(),
                is_in_header: export.is_in_header,
                is_c: program[export.function].symbol == program[export.function].name,
            };
            let gaps = std::collections::BTreeSet::from_iter(
                module.gaps.values().flat_map(|it| it.0.clone()).chain(unexported),
            );
            return HostDraft {
                files,
                gaps: gaps.into_iter().collect(),
                pointers: pointer_counts(program, &module),
                exports: program.exports.iter().filter(|it| it.is_possible).map(exported).collect(),
            };
        }
    }
}
