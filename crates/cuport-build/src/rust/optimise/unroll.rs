//! Unrolls the loops that ptxas would not, because they have checks or other branches.
//!
//! The new loop makes several passes at a time, for as long as it can tell beforehand that none of them
//! leaves. The old loop makes the rest.

use cuport_syntax::ptx::{Guard, Statement};

use super::conditions::{self, Condition};
use super::line::{Line, Names, jump};
use super::simple_loops::Pass;
use super::traces::Role;
use super::values::Values;

/// A longer pass has enough work of its own to overlap.
const MOST_LINES: usize = 96;
/// A pass of up to this many lines mostly waits for its loads.
const SHORT: usize = 24;

fn is(line: &Line<'_>, name: &str) -> bool {
    line.instruction().is_some_and(|it| it.opcode.starts_with(name))
}

pub(super) fn unrolled<'a>(pass: &Pass<'a>, names: &mut Names<'a>) -> Option<Vec<Line<'a>>> {
    let has = |name: &str| pass.lines.iter().any(|line| is(line, name));
    let is_far = has("ld.global") || has("ld.relaxed.cta.global");
    let has_branches = pass.roles.iter().any(|it| matches!(it, Role::Check | Role::Conditional));
    ((has_branches || (is_far && has("pmevent"))) && pass.lines.len() <= MOST_LINES)
        .then_some(())?;
    let (mut all, mut start) = (Vec::new(), pass.start.label()?);
    for &count in if is_far && pass.lines.len() <= SHORT { &[12, 4][..] } else { &[4] } {
        let rest = names.label();
        all.extend(passes(pass, count, rest, names)?);
        all.extend([jump(None, start), Statement::Label(rest)].map(|it| pass.line(it)));
        start = rest;
    }
    Some([all, pass.lines.clone(), vec![pass.line(jump(None, start))]].concat())
}

/// `count` passes, or a jump to `rest` if one of them may leave before the last load.
fn passes<'a>(
    pass: &Pass<'a>,
    count: usize,
    rest: &'a str,
    names: &mut Names<'a>,
) -> Option<Vec<Line<'a>>> {
    let lines = Vec::from_iter((0..count).flat_map(|_| names.relabelled(&pass.lines)));
    let mut values = Values::default();
    let ids = values.read(&lines, &pass.roles.repeat(count));
    let end = lines.iter().rposition(|line| is(line, "ld."))?;
    let is_foreseen =
        |index: usize| index < end && pass.roles[index % pass.lines.len()] == Role::Boundary;
    let exit = |index: usize| {
        Some((ids[index].filter(|&it| values.ready(it) == 0)?, lines[index].jump()?.0?.is_negated))
    };
    let exits: Vec<Condition> =
        (0..end).filter(|&it| is_foreseen(it)).map(exit).collect::<Option<_>>()?;
    let (leaves, is_negated) = conditions::at_least_any(&mut values, &exits)?;

    let mut test = Vec::new();
    let predicate = values.compute(leaves, 0, names, &mut test);
    test.push(jump(Some(Guard { predicate, is_negated }), rest));
    let test = values.copies.remove(&0).into_iter().flatten().chain(test).map(|it| pass.line(it));
    // One effect is enough for all the passes.
    let is_kept = |(index, line): &(usize, Line<'a>)| {
        !is_foreseen(*index) && (*index < pass.lines.len() || !is(line, "pmevent"))
    };
    Some(test.chain(lines.into_iter().enumerate().filter(is_kept).map(|it| it.1)).collect())
}
