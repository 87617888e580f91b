//! Probes the indices into a member, a row or a local array. The emulator checks all other arrays by their addresses.

use super::outline::{Function, Outline};
use super::source::{Source, numbers};

/// The kind that `cuportPart` takes for the subscript that opens at `open`, and the index of the array's name.
fn part(
    source: &Source<'_>,
    outline: &Outline<'_>,
    function: &Function<'_>,
    open: usize,
) -> Option<(u8, usize)> {
    let mut name = open - 1;
    if source.at(name) == "]" {
        // `matrix[0][i]` is a way to take all rows as one.
        (!source.has(name - 2, "[ 0 ]")).then_some(())?;
        while source.at(name) == "]" {
            name = source.partner(name).checked_sub(1)?;
        }
        return source.is_name(name).then_some((2, name));
    }
    let mut earlier = function.declarators.iter().rev().filter(|it| it.span.start < name);
    let is_member = matches!(source.before(name), "." | "->");
    match earlier.find(|it| !is_member && source.at(it.span.start) == source.at(name)) {
        Some(declared) => (declared.is_local && declared.span.len() > 1).then_some((0, name)),
        None => outline.member_arrays.contains(source.at(name)).then_some((1, name)),
    }
}

pub(super) fn probe(source: &mut Source<'_>, outline: &Outline<'_>, function: &Function<'_>) {
    for &open in &function.subscripts {
        let close = source.partner(open);
        let Some(((kind, name), start)) =
            part(source, outline, function, open).zip(source.operand_start(open - 1))
        else {
            continue;
        };
        // An address may be that of the end, and the compiler itself warns of a constant.
        let is_address = source.is_addressed(start) && source.operand_end(close + 1) == close + 1;
        if !is_address
            && source.before(start) != "new"
            && (open..close).any(|it| source.is_name(it))
        {
            let (array, name) = (source.spelt(start..open), numbers(source.at(name)));
            source.insert_after(
                open,
                format!("cuportPart<__typeof__({array}), {kind}, {name}>::index(("),
            );
            source.insert_before(close, "))".into());
        }
    }
}
