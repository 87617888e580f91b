//! Makes a cell's accesses ordinary (weak) ones where safety does not depend on them.
//!
//! ptxas merges weak accesses, keeps their values in registers and drops stores that are overwritten. But
//! it might also read a value twice, and get two different ones if threads race. So a load stays
//! `.relaxed.cta` if its value can reach an address or a condition. Any other value is only data.

use std::collections::HashMap;

use bumpalo::Bump;
use cuport_syntax::ptx::{Instruction, Operand, Statement};

use super::dead::with_sources;
use super::layout::Function;
use super::line::Line;
use super::traces::{self, Role};
use super::values::is_pure;
use crate::rust::registers::{is_register, read, written};

pub(super) const CELL: &str = ".relaxed.cta";

fn is_cell_access(instruction: &Instruction<'_>) -> bool {
    matches!(instruction.name(), "ld" | "st") && instruction.opcode.contains(CELL)
}

/// Whether any of `words` is a part of the opcode.
pub(super) fn has_any(instruction: &Instruction<'_>, words: &[&str]) -> bool {
    instruction.opcode.split('.').any(|it| words.contains(&it))
}

/// The space and the type, such as `.shared.b32`, the address and the value of a load or store of one register.
pub(super) fn simple_access<'a>(
    instruction: &Instruction<'a>,
) -> Option<(&'a str, &'a str, &'a str)> {
    let (value, address) = match (instruction.name(), &instruction.operands[..]) {
        ("ld", [value, Operand::Address(address)]) | ("st", [Operand::Address(address), value]) => {
            (value, address)
        }
        _ => return None,
    };
    let ([Operand::Name(address, 0)], form) =
        (&address[..], instruction.opcode[2..].trim_start_matches(CELL))
    else {
        return None;
    };
    let is_plain = matches!(form, ".global.b32" | ".global.b64" | ".shared.b32" | ".shared.b64");
    let value =
        value.name().filter(|it| is_register(it) && is_plain && instruction.guard.is_none())?;
    Some((form, address, value))
}

/// Whether `instruction` only makes a number from numbers.
pub(super) fn is_arithmetic(instruction: &Instruction<'_>) -> bool {
    const OTHERS: [&str; 15] = [
        "add", "sub", "mul", "fma", "div", "rem", "rcp", "sqrt", "rsqrt", "sin", "cos", "ex2",
        "lg2", "testp", "copysign",
    ];
    is_pure(instruction)
        || (OTHERS.contains(&instruction.name()) && !instruction.opcode.contains(".cc"))
}

pub(super) fn weaken<'a>(function: &mut Function<'a>, arena: &'a Bump) {
    let (mut sources, mut pending) = (HashMap::<&str, Vec<&str>>::new(), Vec::new());
    let roles = traces::roles(function);
    let mut rest = &function.hot[..];
    let runs = roles
        .chunk_by(|a, b| a == b)
        .filter_map(|roles| Some((roles[0], rest.split_off(..roles.len())?)));
    for (role, lines) in runs.chain([(Role::Boundary, &function.cold[..])]) {
        let instructions = || lines.iter().filter_map(Line::instruction);
        // An `if` that only computes is no more than a choice between numbers.
        let is_choice = role == Role::Conditional
            && instructions().all(|it| it.name() == "bra" || is_arithmetic(it));
        let guards = Vec::from_iter(instructions().filter_map(|it| Some(it.guard?.predicate)));
        let choice = if is_choice { &guards[..] } else { &[] };
        pending.extend(guards.iter().filter(|_| !is_choice));
        for instruction in instructions() {
            let names =
                |operands: &[Operand<'a>]| Vec::from_iter(operands.iter().flat_map(Operand::names));
            let (result, operands) =
                instruction.operands.split_at(instruction.operands.len().min(1));
            if is_cell_access(instruction) {
                let addresses =
                    instruction.operands.iter().filter(|it| matches!(it, Operand::Address(_)));
                pending.extend(addresses.flat_map(Operand::names));
            } else if is_arithmetic(instruction) {
                for name in names(result) {
                    sources.entry(name).or_default().extend(names(operands).iter().chain(choice));
                }
            } else {
                pending.extend(read(instruction));
            }
        }
    }
    let decisive = with_sources(pending, &sources);
    for line in &mut function.hot {
        if let Statement::Instruction(access) = &mut line.statement
            && is_cell_access(access)
            && !written(access).any(|it| decisive.contains(it))
        {
            access.opcode = arena.alloc_str(&access.opcode.replace(CELL, ""));
        }
    }
}
