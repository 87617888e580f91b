//! Writes the tree as Rust.
//!
//! A pointer becomes a slice and, if it is ever moved, an offset. A function is written once for
//! each combination of memory spaces that its arguments are in. A variable from outside any
//! function becomes an extra parameter of each function that uses it.
//!
//! A cell is a `Global<T>` or a `Shared<T>` of `cuport-kernel`, through which threads write memory
//! that they share. A gap is a `todo!` in place of code that cannot be translated.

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

/// How a C variable is represented in Rust.
#[derive(Clone)]
enum Binding {
    /// A plain variable. If it is an integer that is never negative, it may have a known upper
    /// bound.
    Place(Place, Option<u64>),
    /// A pointer, with the name of its offset variable if it has one, and whether its slice is a
    /// variable of its own that may be assigned again.
    Pointer(Pointer, Option<String>, bool),
    /// A texture, with the names of its slice of texels and of its sampler.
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
    /// The names that a new variable must not shadow.
    taken: BTreeSet<String>,
    /// The name of the `Thread` parameter. A device function gets that parameter only if
    /// `uses_thread`.
    thread: String,
    uses_thread: bool,
    /// The declarations that go before the function's first statement.
    preamble: BTreeSet<String>,
    /// The variables whose declaration is moved to the statement that first assigns to them.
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
