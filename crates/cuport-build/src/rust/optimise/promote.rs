//! Keeps a cell in a register while a loop updates it again and again, as in `sums[i] += ...`.
//!
//! The first pass is made as it was, and so checks the addresses. If no two of them overlap, the other
//! passes use registers, which are stored when the loop ends. After a panic they are not.

use std::collections::HashSet;

use cuport_syntax::ptx::{Instruction, Statement};

use super::line::{Line, Names, copy, jump, stem};
use super::simple_loops::Pass;
use super::traces::Role;
use super::values::{Id, Value, Values};
use super::weak::{CELL, has_any, is_arithmetic, simple_access};
use crate::rust::parsed;
use crate::rust::registers::{is_register, written};

const MOST_CELLS: usize = 8;

struct Cell<'a> {
    address: Id,
    /// The space and the type of its accesses, such as `.global.b32`.
    form: &'a str,
    /// The new registers for its address and its value.
    place: &'a str,
    value: &'a str,
    is_written: bool,
}

/// As `simple_access`, for a weak one whose address is in a register.
fn access<'a>(instruction: &Instruction<'a>) -> Option<(&'a str, &'a str, &'a str)> {
    simple_access(instruction).filter(|it| is_register(it.1) && !instruction.opcode.contains(CELL))
}

fn is_invariant(values: &Values<'_>, id: Id, changed: &HashSet<&str>, depth: u32) -> bool {
    match values.get(id) {
        Value::Held(register, _) => !changed.contains(register),
        Value::Computed(_, operands, _) => {
            depth > 0 && operands.iter().all(|&it| is_invariant(values, it, changed, depth - 1))
        }
        _ => true,
    }
}

/// The cells that the pass uses in `space`, and the index of each line's cell. It is `None` unless the
/// pass reaches that space through nothing else.
fn cells<'a>(
    pass: &Pass<'a>,
    space: &str,
    names: &mut Names<'a>,
) -> Option<(Vec<Cell<'a>>, Vec<Option<usize>>)> {
    let changed =
        HashSet::from_iter(pass.lines.iter().filter_map(Line::instruction).flat_map(written));
    let (mut values, mut cells) = (Values::default(), Vec::<Cell<'a>>::new());
    let ids = values.read(&pass.lines, &pass.roles);
    let mut used = vec![None; pass.lines.len()];
    for (index, line) in pass.lines.iter().enumerate() {
        let Some(instruction) = line.instruction() else { continue };
        let has = |words: &[&str]| has_any(instruction, words);
        let is_elsewhere = has(&["nc", "local"]) || (has(&["global", "shared"]) && !has(&[space]));
        let is_unrelated =
            matches!(instruction.name(), "ld" | "st") && is_elsewhere && !has(&["gpu", "sys"]);
        if is_arithmetic(instruction) || is_unrelated || has(&["bra", "pmevent"]) {
            continue;
        }
        let (form, place, value) =
            access(instruction).filter(|_| pass.roles[index] == Role::Plain)?;
        let address = ids[index].filter(|&it| is_invariant(&values, it, &changed, 8))?;
        let known = cells.iter().position(|it| (it.address, it.form) == (address, form));
        if known.is_none() {
            let [place, value] = [place, value].map(|it| names.register(stem(it)));
            cells.push(Cell { address, form, place, value, is_written: false });
        }
        let cell = known.unwrap_or(cells.len() - 1);
        cells[cell].is_written |= instruction.name() == "st";
        used[index] = Some(cell);
    }
    (cells.len() <= MOST_CELLS && cells.iter().any(|it| it.is_written)).then_some((cells, used))
}

/// Jumps to `target` if two cells overlap. Each is aligned to its size.
fn overlap_test<'a>(cells: &[Cell<'a>], target: &str, names: &mut Names<'a>) -> String {
    let mut text = String::new();
    for (index, a) in cells.iter().enumerate() {
        for b in cells[..index].iter().filter(|b| a.is_written || b.is_written) {
            let size = if a.form.ends_with("64") || b.form.ends_with("64") { 8 } else { 4 };
            let bits = if stem(a.place) == "%rd" { 64 } else { 32 };
            let (differing, overlaps) = (names.register(stem(a.place)), names.register("%p"));
            text += &format!(
                "xor.b{bits} {differing}, {}, {}; setp.lt.u{bits} {overlaps}, {differing}, {size}; @{overlaps} bra {target};",
                a.place, b.place
            );
        }
    }
    text
}

pub(super) fn promoted<'a>(pass: &Pass<'a>, names: &mut Names<'a>) -> Option<Vec<Line<'a>>> {
    let (cells, used) =
        ["global", "shared"].into_iter().find_map(|space| cells(pass, space, names))?;
    let arena = names.arena;
    let lines = |text: String| parsed(arena.alloc_str(&text)).into_iter().map(|it| pass.line(it));
    let store = |cell: &Cell<'_>| format!("st{} [{}], {};", cell.form, cell.place, cell.value);
    let stores = String::from_iter(cells.iter().filter(|it| it.is_written).map(store));

    let (mut first, mut others, mut exits) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (line, again)) in pass.lines.iter().zip(names.relabelled(&pass.lines)).enumerate() {
        match (used[index].map(|it| &cells[it]).zip(line.instruction()), line.jump()) {
            (Some((cell, instruction)), _) => {
                let (_, place, value) = access(instruction)?;
                let keep = copy(cell.value, value);
                first.extend(
                    [copy(cell.place, place), line.statement.clone(), keep.clone()]
                        .map(|it| line.with(it)),
                );
                others.push(line.with(if instruction.name() == "ld" {
                    copy(value, cell.value)
                } else {
                    keep
                }));
                continue;
            }
            (_, Some((guard, target))) if pass.roles[index] == Role::Boundary => {
                let exit = names.label();
                others.push(line.with(jump(guard, exit)));
                let stored = used.iter().zip(&pass.lines).rfind(|it| it.0.is_some())?.1;
                exits.extend(
                    lines(format!("{exit}: {stores} bra {target};"))
                        .map(|it| stored.with(it.statement)),
                );
            }
            _ => others.push(again),
        }
        first.push(line.clone());
    }
    let (test, start) = (overlap_test(&cells, pass.start.label()?, names), names.label());
    first.extend(lines(test).chain([pass.line(Statement::Label(start))]));
    Some([first, others, vec![pass.line(jump(None, start))], exits].concat())
}
