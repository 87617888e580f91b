//! Shortens `as` from an `f32` to a 32-bit integer. LLVM clamps the result and tests for a NaN, all of which
//! `cvt` does by itself.

use std::collections::HashMap;

use cuport_syntax::ptx::{Instruction, Operand};

use super::line::{Line, copy};
use crate::rust::registers::written;

/// Whether a `cvt.rzi` to `ty` gives `result` whenever `comparison` holds between its operand and `bound`.
fn is_implied(ty: &str, comparison: &str, bound: &str, result: u32) -> bool {
    matches!(
        (ty, comparison, bound, result),
        ("s32", "setp.gt.f32", "0f4EFFFFFF", 0x7fff_ffff)
            | ("u32", "setp.gt.f32", "0f4F7FFFFF", u32::MAX)
            | ("u32", "setp.ltu.f32", "0f00000000", 0)
    )
}

pub(super) fn shorten(lines: &mut [Line<'_>]) {
    for index in 0..lines.len() {
        let is_cast = |it: &&Instruction<'_>| {
            matches!(it.opcode, "cvt.rzi.s32.f32" | "cvt.rzi.u32.f32") && it.guard.is_none()
        };
        let Some(cast) = lines[index].instruction().filter(is_cast) else { continue };
        let (ty, &[Operand::Name(exact, 0), Operand::Name(float, 0)]) =
            (&cast.opcode[8..11], &cast.operands[..])
        else {
            continue;
        };
        // The first comparison comes just before the cast. The lines to look at are all in one block.
        let (mut tests, mut same, mut clamped) = (HashMap::new(), vec![exact], None);
        for (at, line) in lines.iter().enumerate().take(index + 6).skip(index.saturating_sub(1)) {
            let Some(instruction) = line.instruction().filter(|it| it.guard.is_none()) else {
                break;
            };
            match (instruction.name(), &instruction.operands[..]) {
                _ if at == index => {}
                _ if written(instruction)
                    .any(|it| it == float || same.contains(&it) || tests.contains_key(it)) =>
                {
                    break;
                }
                ("setp", [Operand::Name(test, 0), Operand::Name(own, 0), bound])
                    if *own == float =>
                {
                    tests.insert(*test, (instruction.opcode, bound.to_string()));
                }
                (
                    "selp",
                    &[
                        Operand::Name(to, 0),
                        ref result,
                        Operand::Name(from, 0),
                        Operand::Name(test, 0),
                    ],
                ) => {
                    let (Some((comparison, bound)), Some(result)) =
                        (tests.get(test), result.integer())
                    else {
                        break;
                    };
                    // This gives the least integer for a NaN too, which the last selection takes back.
                    let is_low = (ty, *comparison, &**bound, result as i32)
                        == ("s32", "setp.ltu.f32", "0fCF000000", i32::MIN);
                    let is_nan = (*comparison, &**bound, result) == ("setp.nan.f32", float, 0);
                    if same.last() != Some(&from)
                        || !(is_low || is_nan || is_implied(ty, comparison, bound, result as u32))
                    {
                        break;
                    }
                    same.push(to);
                    clamped = Some((at, to)).filter(|_| is_nan || ty == "u32").or(clamped);
                }
                _ => break,
            }
        }
        if let Some((at, to)) = clamped {
            lines[at].statement = copy(to, exact);
        }
    }
}
