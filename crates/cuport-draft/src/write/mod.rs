//! Writes the tree as Rust, each instance of a function with the types that the analysis of pointers has
//! found. A variable from outside any function becomes a further parameter of each function that uses it.
//!
//! A gap is a `todo!` in place of a statement that cannot be translated.

mod assignments;
mod builtins;
mod calls;
mod functions;
pub(crate) mod host;
mod loops;
mod parameters;
mod places;
mod pointers;
mod printing;
mod statements;
mod textures;
mod types;
mod values;
mod variables;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use self::places::Place;
use crate::launcher::{Interface, Launcher, Lent};
use crate::pointers::parts::instance_name;
use crate::pointers::{Analysis, Instance, InstanceId};
use crate::rust::{Code, ItemId, Items};
use crate::tree::{Function, FunctionId, Position, Program, RecordId, Type, VariableId};
use crate::{Draft, Drafted, Gap, Options};

/// The error says what cannot be translated.
type Result<T = Code> = std::result::Result<T, String>;

const HEAD: &str = "//! The port's kernels, drafted from those of the legacy program. `cuport replay` holds each against its original.
//!
//! This module is compiled for a GPU too, where it has `core`, `cuport_kernel` and `crate::bindings`.
//! To give it a further module, name that in `build.rs`.

// The names, the constants and the order of things are the original's. Take these away as you tidy up.
#![allow(missing_docs, nonstandard_style, unused, unused_comparisons)]
#![allow(arithmetic_overflow, unconditional_panic, clippy::all)]

use cuport_kernel::*;

";

struct Module<'a> {
    program: &'a Program,
    analysis: &'a Analysis,
    options: &'a Options,
    items: Items,
    functions: HashMap<InstanceId, ItemId>,
    records: HashMap<RecordId, Result<ItemId>>,
    /// The gaps in each instance, and the instances that it calls.
    gaps: HashMap<InstanceId, (BTreeSet<Gap>, Vec<InstanceId>)>,
    /// The instances whose drafts do not compile, each with rustc's message.
    refused: HashMap<InstanceId, &'a String>,
    /// What each kernel takes.
    lent: HashMap<InstanceId, Vec<Lent>>,
    /// These two are for the host's side.
    interface: Option<&'a Interface>,
    statics: HashMap<VariableId, ItemId>,
}

/// Writes one instance of a function.
struct Writer<'m, 'a> {
    module: &'m mut Module<'a>,
    program: &'a Program,
    analysis: &'a Analysis,
    id: InstanceId,
    instance: &'a Instance,
    function: &'a Function,
    bindings: HashMap<VariableId, Place>,
    names: variables::Names,
    /// What goes before the function's first statement.
    preamble: BTreeMap<VariableId, Code>,
    /// The statement that is being written.
    at: &'a Position,
    loops: Vec<loops::Loop<'a>>,
    /// The variables that have one value in all threads of a block.
    uniform: HashSet<VariableId>,
    /// Whether the lanes that run this code are not those in the function's `Warp`.
    has_diverged: bool,
    /// Whether it has used an operator that has to wrap, or a loop that is unrolled.
    needs_attribute: bool,
    gaps: BTreeSet<Gap>,
    callees: Vec<InstanceId>,
}

impl<'a> Module<'a> {
    fn new(
        program: &'a Program,
        analysis: &'a Analysis,
        options: &'a Options,
        refused: HashMap<InstanceId, &'a String>,
    ) -> Self {
        let (items, functions, records, gaps, lent, interface, statics) = Default::default();
        Self {
            program,
            analysis,
            options,
            items,
            functions,
            records,
            gaps,
            refused,
            lent,
            interface,
            statics,
        }
    }

    /// The instances that have the names which `options` refuses, once the module is printed.
    fn newly_refused(&self) -> HashMap<InstanceId, &'a String> {
        self.functions
            .iter()
            .filter_map(|(&id, &item)| Some((id, self.options.refused.get(self.items.name(item))?)))
            .collect()
    }

    fn interface(&self, kernels: &[FunctionId]) -> Interface {
        let launcher = |&kernel: &FunctionId| {
            let id = self.analysis.kernel(kernel);
            let Function { symbol, units, .. } = &self.program[kernel];
            let path = self.items.path(self.functions[&id]);
            let arguments = self.lent.get(&id).cloned().unwrap_or_default();
            Launcher {
                symbol: symbol.clone(),
                units: units.clone(),
                path,
                has_heap: self.analysis[id].needs.heap,
                counts_down: crate::pointers::counts_down(self.program, kernel),
                arguments,
            }
        };
        // Of the copies of a struct that several sources have, the first is the one that is named.
        let records = BTreeMap::from_iter(
            self.records
                .iter()
                .filter_map(|(id, item)| Some((std::cmp::Reverse(*id), *item.as_ref().ok()?))),
        );
        let named = |(id, item): (std::cmp::Reverse<RecordId>, ItemId)| {
            (
                self.program.twin_key(&Type::Record(id.0)),
                (self.items.name(item).into(), self.items.members(item)),
            )
        };
        Interface {
            codes: self.program.addresses.iter().map(|it| it.code.clone()).collect(),
            launchers: kernels.iter().map(launcher).collect(),
            structs: records.into_iter().map(named).filter(|it| !it.0.is_empty()).collect(),
        }
    }

    /// The gaps in a kernel and in all that it calls.
    fn all_gaps(&self, kernel: InstanceId) -> Vec<Gap> {
        let (mut pending, mut seen, mut all) = (vec![kernel], HashSet::new(), BTreeSet::new());
        while let Some((gaps, callees)) = pending.pop().map(|it| &self.gaps[&it]) {
            all.extend(gaps.iter().cloned());
            pending.extend(callees.iter().filter(|&&it| seen.insert(it)));
        }
        all.into_iter().collect()
    }
}

pub(crate) fn module(
    program: &Program,
    analysis: &Analysis,
    kernels: &[FunctionId],
    options: &Options,
) -> Draft {
    let apart = HashSet::from_iter(options.apart.iter().map(String::as_str));
    let mut refused = HashMap::new();
    // A function has its name only once all are written. So if any is refused, all are written again.
    loop {
        let mut module = Module::new(program, analysis, options, refused);
        let ids =
            Vec::from_iter(kernels.iter().map(|&kernel| module.function(analysis.kernel(kernel))));
        let text = HEAD.to_owned() + &String::from_iter(module.items.print(&apart).into_values());
        refused = module.newly_refused();
        if refused.is_empty() || !module.refused.is_empty() {
            let drafted = |(&kernel, id): (&FunctionId, ItemId)| Drafted {
                instance: instance_name(&program[kernel]),
                name: module.items.name(id).into(),
                gaps: module.all_gaps(analysis.kernel(kernel)),
                is_thrust: program[kernel].is_thrust(),
            };
            let interface = module.interface(kernels);
            let kernels = kernels.iter().zip(ids).map(drafted).collect();
            return Draft {
                text,
                kernels,
                unused: program.unused.clone(),
                generic: module.items.generic_names(),
                interface,
            };
        }
    }
}
