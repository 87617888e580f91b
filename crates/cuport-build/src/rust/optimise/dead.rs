//! Removes the instructions whose results nothing needs.

use std::collections::{HashMap, HashSet};

use cuport_syntax::ptx::{Instruction, Operand};

use super::line::Line;
use super::values::is_pure;
use crate::rust::registers::{is_register, read};

/// The one register that `instruction` writes, if it does nothing else.
fn only_result<'a>(instruction: &Instruction<'a>) -> Option<&'a str> {
    let result = instruction.operands.first().and_then(Operand::name);
    result.filter(|it| is_register(it) && is_pure(instruction))
}

/// The registers in `pending`, and all that they are computed from.
pub(super) fn with_sources<'a>(
    mut pending: Vec<&'a str>,
    sources: &HashMap<&'a str, Vec<&'a str>>,
) -> HashSet<&'a str> {
    let mut found = HashSet::new();
    while let Some(register) = pending.pop() {
        if found.insert(register) {
            pending.extend(sources.get(register).into_iter().flatten());
        }
    }
    found
}

pub(super) fn without_unused(mut lines: Vec<Line<'_>>) -> Vec<Line<'_>> {
    let (mut sources, mut pending) = (HashMap::<&str, Vec<&str>>::new(), Vec::new());
    for instruction in lines.iter().filter_map(Line::instruction) {
        let used = read(instruction).chain(instruction.guard.map(|it| it.predicate));
        match only_result(instruction) {
            Some(result) => sources.entry(result).or_default().extend(used),
            None => pending
                .extend(used.chain(instruction.operands.iter().take(1).flat_map(Operand::names))),
        }
    }
    let needed = with_sources(pending, &sources);
    lines.retain(|line| {
        line.instruction().and_then(only_result).is_none_or(|it| needed.contains(it))
    });
    lines
}
