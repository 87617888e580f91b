//! What is kept of a function's instructions to explain a fault: how its rows are computed, and how many of them are
//! in use at once.

use std::collections::HashMap;

use super::flow::Effects;
use super::scopes::Placed;
use crate::program::{Arithmetic, Definition, Function, Instruction};
use crate::registers::{Bank, Row};

fn arithmetic(opcode: &str, effects: &Effects) -> Option<Arithmetic> {
    Some(match opcode {
        "cvt.s64.s32" | "mul.wide.s32" | "mad.wide.s32" => Arithmetic::Extension,
        "add.s32" | "add.s64" => Arithmetic::Add,
        "sub.s32" | "sub.s64" => Arithmetic::Subtract,
        "mul.lo.s32" | "mul.lo.s64" => Arithmetic::Multiply,
        "mad.lo.s32" | "mad.lo.s64" => Arithmetic::MultiplyAdd,
        "shl.b32" | "shl.b64" => Arithmetic::Shift,
        _ => {
            let is_kept = ["neg.f", "abs.f", "neg.ftz", "abs.ftz", "min.f", "max.f", "copysign"];
            let is_conversion = ["f32.f64", "f64.f32"].iter().any(|it| opcode.ends_with(it));
            (effects.repacks || is_conversion || is_kept.iter().any(|it| opcode.starts_with(it)))
                .then_some(Arithmetic::Copy)?
        }
    })
}

/// Counts each row as in use from its first mention to its last.
fn pressure(effects: &[Effects]) -> u32 {
    let mut spans = HashMap::<Row, [usize; 2]>::new();
    for (index, effects) in effects.iter().enumerate() {
        effects.writes.iter().for_each(|&row| _ = spans.entry(row).or_insert([index; 2]));
        effects.reads.iter().for_each(|&row| _ = spans.entry(row).and_modify(|it| it[1] = index));
    }
    let mut changes = vec![0; effects.len()];
    for (row, [first, last]) in spans.into_iter().filter(|it| it.0.bank != Bank::Predicate) {
        let width = if row.bank == Bank::Wide { 2 } else { 1 };
        changes[first] += width;
        changes[last] -= width;
    }
    let counts = changes.into_iter().scan(0_i32, |count, change| {
        *count += change;
        Some(*count)
    });
    counts.max().unwrap_or(0) as u32
}

pub(super) fn note(
    instructions: &[Placed<'_>],
    code: &[Option<Instruction>],
    effects: &[Effects],
    function: &mut Function,
) {
    function.pressure = pressure(effects);
    for ((syntax, instruction), effects) in instructions.iter().zip(code).zip(effects) {
        let Some((instruction, arithmetic)) =
            instruction.as_ref().zip(arithmetic(syntax.opcode, effects))
        else {
            continue;
        };
        for &row in &effects.writes {
            let operands = effects.reads.iter().filter(|row| row.bank != Bank::Predicate);
            let definition = Definition {
                arithmetic,
                operands: operands.copied().collect(),
                place: instruction.place,
            };
            function.definitions.entry(row).or_default().push(definition);
        }
    }
}
