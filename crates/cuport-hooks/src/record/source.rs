//! Reads the arguments of a call out of the program's source. Optimised code no longer says which
//! variable a pointer came from, but its debug information still has the type of each name.

use std::fs;
use std::path::Path;

use cuport_finding::Place;
use cuport_syntax::cpp::{around, bracketed, is_name};

use super::SETTINGS;

const CUDA_CALLS: [&str; 7] = [
    "cudaMemcpy",
    "cuMemcpy",
    "cudaMalloc",
    "cudaHostAlloc",
    "cudaHostRegister",
    "cuMemAlloc",
    "cuMemHostAlloc",
];

/// These calls take their arguments in one struct, whose type says nothing about the data that is
/// copied.
const WITH_STRUCT: [&str; 3] = ["cudaMemcpy3D", "cuMemcpy2D", "cuMemcpy3D"];

/// What follows a variable's name.
pub(crate) enum Step {
    Member(String),
    /// An index, or `front()`.
    Element,
    /// `data()`, `get()` or `begin()`.
    Start,
}

/// An argument such as `(void *)&grid->cells[i] + 4`.
pub(crate) struct Operand {
    pub(crate) name: String,
    pub(crate) steps: Vec<Step>,
    /// The number of leading `&` minus the number of leading `*`.
    pub(crate) addresses: i32,
}

#[derive(Default)]
pub(crate) struct Statement {
    /// The arguments of the wanted calls on the line, or else those of its first call.
    pub(crate) calls: Vec<Vec<Operand>>,
    /// Whether the line has a wanted call.
    pub(crate) is_direct: bool,
    /// The name before an `=`.
    pub(crate) assigned: Option<String>,
}

fn arguments(tokens: &[&str]) -> Option<Vec<Operand>> {
    let mut depth = 0;
    let each = bracketed(tokens)?.0.split(|&token| {
        depth += i32::from(matches!(token, "(" | "[")) - i32::from(matches!(token, ")" | "]"));
        depth == 0 && token == ","
    });
    Some(each.filter_map(operand).collect())
}

fn operand(tokens: &[&str]) -> Option<Operand> {
    let (mut found, mut rest) = match tokens {
        [sign @ ("&" | "*"), rest @ ..] => {
            let inner = operand(rest)?;
            return Some(Operand {
                addresses: inner.addresses + if *sign == "&" { 1 } else { -1 },
                ..inner
            });
        }
        ["(", ..] => match bracketed(tokens)? {
            (_, rest @ [next, ..]) if is_name(next) || ["(", "&"].contains(next) => {
                return operand(rest);
            }
            (inside, rest) => (operand(inside)?, rest),
        },
        [_, "::", rest @ ..] => return operand(rest),
        [cast, "<", ..] if cast.ends_with("_cast") => return operand(bracketed(&tokens[1..])?.1),
        [cast, "(", ..] if cast.ends_with("_cast") => return operand(&tokens[1..]),
        [name, rest @ ..] if is_name(name) => {
            (Operand { name: (*name).into(), steps: Vec::new(), addresses: 0 }, rest)
        }
        _ => return None,
    };
    loop {
        let step;
        (step, rest) = match rest {
            ["[", ..] => (Step::Element, bracketed(rest)?.1),
            ["." | "->", "data" | "get" | "begin", "(", ")", rest @ ..] => (Step::Start, rest),
            ["." | "->", "front" | "at", "(", ..] => (Step::Element, bracketed(&rest[2..])?.1),
            ["." | "->", name, rest @ ..] => (Step::Member((*name).into()), rest),
            [] | ["+" | "-", ..] => return Some(found),
            _ => return None,
        };
        // In `(*grid).cells`, the `*` applies before the step. It can be dropped, because looking up a
        // member follows pointers anyway.
        found.addresses = 0;
        found.steps.push(step);
    }
}

impl Operand {
    /// The variable's name with its members but without indices, such as `grid.cells`.
    pub(crate) fn variable(&self) -> String {
        self.steps.iter().fold(self.name.clone(), |path, step| match step {
            Step::Member(name) => format!("{path}.{name}"),
            _ => path,
        })
    }
}

/// Parses the statement at `place`. The wanted calls are those that write to a file if `is_write`,
/// and otherwise CUDA's. The result is empty if the file cannot be read.
pub(crate) fn statement(place: &Place, is_write: bool) -> Statement {
    let moved = SETTINGS
        .moved_sources
        .as_ref()
        .and_then(|[from, to]| Some(to.join(Path::new(&place.file).strip_prefix(from).ok()?)));
    let bytes = fs::read(moved.unwrap_or(place.file.clone().into())).unwrap_or_default();
    let (all, own) = around(&bytes, place.line);
    let ends = all[..own.start].iter().rposition(|token| [";", "{", "}"].contains(token));
    let through = ends.map_or(0, |end| end + 1)..own.end;

    let is_wanted = |&index: &usize| match is_write {
        true => ["fwrite", "fwrite_unlocked", "write"].contains(&all[index]),
        false => CUDA_CALLS.iter().any(|call| all[index].starts_with(call)),
    };
    let mut calls: Vec<Vec<Operand>> = through
        .clone()
        .filter(is_wanted)
        .filter_map(|index| arguments(&all[index + 1..]))
        .collect();
    let is_direct = !calls.is_empty();
    if all[through].iter().any(|word| WITH_STRUCT.iter().any(|call| word.starts_with(call))) {
        calls.clear();
    }
    if !is_direct {
        let is_call =
            |&index: &usize| is_name(all[index]) && !["if", "for", "while"].contains(&all[index]);
        calls.extend(own.clone().filter(is_call).find_map(|index| {
            arguments(&all[index + 1..]).filter(|found| all[index + 1] == "(" && !found.is_empty())
        }));
    }
    let assigned = own.into_iter().find(|&at| {
        is_name(all[at]) && matches!(all[at + 1..], ["=", ..]) && all.get(at + 2) != Some(&"=")
    });
    Statement { calls, is_direct, assigned: assigned.map(|at| all[at].into()) }
}
