//! Cuts a function into traces. A thread enters a trace only at its start, and runs to its end unless a
//! check fails. A trace may hold short `if`s, but nothing that another thread could wait for.

use std::collections::{HashMap, HashSet};

use cuport_syntax::ptx::Statement;

use super::layout::Function;
use super::line::Line;

/// The most lines of an `if` within a trace.
const LONGEST_IF: usize = 256;

/// What a line is to its trace.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Each thread runs it that gets so far.
    Plain,
    /// It jumps to a panic.
    Check,
    /// It is part of an `if`, or of a scope with registers of its own.
    Conditional,
    /// It lies between two traces.
    Boundary,
}

/// Whether `line` may be copied, and a later check be made before it.
fn is_local(line: &Line<'_>) -> bool {
    const SHARED: [&str; 14] = [
        "bar",
        "barrier",
        "shfl",
        "vote",
        "match",
        "redux",
        "activemask",
        "call",
        "ret",
        "exit",
        "trap",
        "brx",
        "bra",
        "elect",
    ];
    match &line.statement {
        Statement::Instruction(instruction) => !SHARED.contains(&instruction.name()),
        other => matches!(other, Statement::Open | Statement::Close | Statement::Registers(..)),
    }
}

/// The role of each hot line.
pub(super) fn roles(function: &Function<'_>) -> Vec<Role> {
    let Function { hot, cold } = function;
    let panics: HashSet<&str> = cold.iter().filter_map(Line::label).collect();
    let mut uses = HashMap::<&str, usize>::new();
    for line in hot.iter().chain(cold) {
        match &line.statement {
            Statement::Targets(_, targets) => {
                targets.iter().for_each(|it| *uses.entry(it).or_default() += 1)
            }
            _ => line.jump().into_iter().for_each(|it| *uses.entry(it.1).or_default() += 1),
        }
    }
    let mut roles = Vec::new();
    while let rest @ [line, ..] = &hot[roles.len()..] {
        let (role, length) = match line.jump() {
            Some((Some(_), target)) if panics.contains(target) => (Role::Check, 1),
            Some((Some(_), _)) if let Some(length) = length_of_if(rest, &uses) => {
                (Role::Conditional, length)
            }
            _ if matches!(line.statement, Statement::Open) => {
                let scope = scope(rest);
                (
                    if scope.iter().all(is_local) { Role::Conditional } else { Role::Boundary },
                    scope.len(),
                )
            }
            _ => (if is_local(line) { Role::Plain } else { Role::Boundary }, 1),
        };
        roles.resize(roles.len() + length, role);
    }
    roles
}

/// The traces of `lines`, and the stretches between them.
pub(super) fn split<'l, 'a>(
    mut lines: &'l [Line<'a>],
    roles: &'l [Role],
) -> impl Iterator<Item = (&'l [Line<'a>], &'l [Role])> {
    let traces = roles.chunk_by(|a, b| (*a == Role::Boundary) == (*b == Role::Boundary));
    traces.filter_map(move |roles| Some((lines.split_off(..roles.len())?, roles)))
}

/// The lines up to the brace that closes the first one.
fn scope<'l, 'a>(lines: &'l [Line<'a>]) -> &'l [Line<'a>] {
    let mut depth = 0;
    let end = lines.iter().position(|line| {
        depth += i32::from(matches!(line.statement, Statement::Open))
            - i32::from(matches!(line.statement, Statement::Close));
        depth == 0
    });
    end.map_or(lines, |end| &lines[..=end])
}

/// The number of lines up to the label at which all ways from the first one meet again, if no other
/// way leads in or out. `uses` counts the jumps to each label.
fn length_of_if(lines: &[Line<'_>], uses: &HashMap<&str, usize>) -> Option<usize> {
    let mut open = HashMap::<&str, usize>::new();
    for (line, length) in lines.iter().take(LONGEST_IF).zip(1..) {
        match (line.label(), line.jump()) {
            (Some(label), _) if open.remove(label)? != uses[label] => return None,
            (Some(_), _) if open.is_empty() => return Some(length),
            (Some(_), _) => {}
            (_, Some((_, target))) => *open.entry(target).or_default() += 1,
            _ => is_local(line).then_some(())?,
        }
    }
    None
}
