//! Writes the tree as Rust.
//!
//! A pointer becomes a slice and, if it is ever moved, an offset. A function is written once for each kind of
//! memory that it is given. A variable from outside a function becomes a further parameter of it.

mod builtins;
mod calls;
mod comments;
mod expressions;
mod functions;
mod items;
mod loops;
mod maths;
mod places;
mod statements;
mod value;
mod variables;

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use self::functions::{Passing, Written};
use self::items::Items;
pub use self::items::identifier;
use self::places::{Place, Pointer};
use self::statements::Exit;
use crate::facts::{Analysis, Facts};
use crate::syntax::{Function, Id, Program};
use crate::{Draft, Gap, Refused, Wishes};

/// The error says what cannot be translated.
type Result<T = String> = std::result::Result<T, String>;

const HEAD: &str = "//! The port's kernels, drafted from those of the legacy program. `cuport replay` holds each against its original.
//!
//! This module is compiled for a GPU too, where it has `core`, `cuport_kernel` and `crate::bindings`.
//! To give it a further module, name that in `build.rs`.

// The names, the constants and the order of things are the original's. Take these away as you tidy up.
#![allow(missing_docs, nonstandard_style, unused_assignments)]
#![allow(unused_variables, unused_comparisons, unused_mut)]
#![allow(clippy::style, clippy::complexity, clippy::manual_memcpy)]
#![allow(clippy::approx_constant, clippy::erasing_op, clippy::eq_op)]
#![allow(clippy::absurd_extreme_comparisons, clippy::never_loop)]
";

struct Module<'a> {
    program: &'a Program,
    refused: &'a Refused,
    wishes: &'a Wishes,
    analysis: Analysis,
    items: Items,
    written: HashMap<(Id, Vec<Passing>), Rc<Written>>,
}

/// What a variable of C's is in Rust.
#[derive(Clone)]
enum Binding {
    /// With a bound on its value, if it is an integer that has one and is never negative.
    Place(Place, Option<u64>),
    /// With the name of its offset if it is moved, and whether it has a slice of its own.
    Pointer(Pointer, Option<String>, bool),
    /// The names of its texels and of its sampler.
    Texture(String, String),
    /// A pointer that has not been given a value yet: the names of its slice and of its offset.
    Unset(String, String),
}

/// Writes one function.
struct Writer<'m, 'a> {
    module: &'m mut Module<'a>,
    program: &'a Program,
    function: &'a Function,
    facts: Rc<Facts>,
    bindings: HashMap<Id, Binding>,
    /// The names that no further variable may hide.
    taken: BTreeSet<String>,
    /// The name of the `Thread`, and whether it has been used.
    thread: String,
    uses_thread: bool,
    /// What comes before the first statement.
    preamble: BTreeSet<String>,
    /// The variables that are declared where they are first set, and not where C has them.
    postponed: BTreeSet<Id>,
    exits: Vec<Exit>,
    gaps: BTreeSet<Gap>,
}

pub(crate) fn module(program: &Program, wishes: &Wishes, refused: &Refused) -> Draft {
    let (analysis, items, written) = Default::default();
    let mut module = Module { program, refused, wishes, analysis, items, written };
    let mut drafted = Vec::new();
    for &kernel in
        program.kernels.iter().filter(|id| !wishes.left_out.contains(&program.functions[id].symbol))
    {
        let written = module.kernel(kernel);
        if drafted.iter().all(|(name, _)| *name != written.name) {
            drafted.push((written.name.clone(), Vec::from_iter(written.gaps.iter().cloned())));
        }
    }
    let has_gaps = drafted.iter().any(|(_, gaps)| !gaps.is_empty());
    let items = module.items.to_string();
    let further = match has_gaps {
        true => {
            "// These are needed until nothing is left to do.\n#![allow(dead_code, unreachable_code, unused_labels)]\n#![allow(clippy::while_immutable_condition)]\n"
        }
        false if items.contains("unreachable!") => "#![allow(unreachable_code)]\n",
        false => "",
    };
    let text = format!("{HEAD}{further}\nuse cuport_kernel::*;\n\n{items}");
    Draft { text, kernels: drafted, unused: program.unused.clone() }
}
