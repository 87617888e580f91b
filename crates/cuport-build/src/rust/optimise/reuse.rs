//! Gives a load the value that its thread has just loaded or stored there. ptxas does that only for weak
//! accesses, but it is as safe for the others: memory is read less often, never more.

use std::collections::HashMap;

use cuport_syntax::ptx::{Operand, Statement};

use super::layout::Function;
use super::line::{Line, Names, copy, stem};
use super::traces::{self, Role};
use super::values::{Id, Values};
use super::weak::{CELL, is_arithmetic};
use crate::rust::registers::is_register;

/// The space and the type, such as `.shared.b32`, and the register of a cell's load or store.
fn access<'a>(line: &Line<'a>) -> Option<(&'a str, &'a str)> {
    let instruction = line.instruction().filter(|it| it.guard.is_none())?;
    let (value, address) = match (instruction.name(), &instruction.operands[..]) {
        ("ld", [value, Operand::Address(address)]) | ("st", [Operand::Address(address), value]) => {
            (value, address)
        }
        _ => return None,
    };
    let form = instruction.opcode[2..].trim_start_matches(CELL);
    let is_plain = matches!(form, ".global.b32" | ".global.b64" | ".shared.b32" | ".shared.b64");
    let value = value.name().filter(|it| is_register(it) && is_plain)?;
    matches!(address[..], [Operand::Name(_, 0)]).then_some((form, value))
}

pub(super) fn reuse_loads<'a>(function: &mut Function<'a>, names: &mut Names<'a>) {
    let (roles, old) = (traces::roles(function), std::mem::take(&mut function.hot));
    for (lines, roles) in traces::split(&old, &roles) {
        let is_strong =
            |line: &Line<'_>| line.instruction().is_some_and(|it| it.opcode.contains(CELL));
        if roles[0] == Role::Boundary || !lines.iter().any(is_strong) {
            function.hot.extend_from_slice(lines);
            continue;
        }
        let ids = Values::default().read(lines, roles);
        // The line that last accessed each address, and what takes the place of each line.
        let (mut known, mut code) =
            (HashMap::<(Id, &str), usize>::new(), Vec::<Vec<Statement<'a>>>::new());
        for (index, line) in lines.iter().enumerate() {
            code.push(vec![line.statement.clone()]);
            let Some(instruction) = line.instruction().filter(|it| !is_arithmetic(it)) else {
                continue;
            };
            let has = |words: &[&str]| instruction.opcode.split('.').any(|it| words.contains(&it));
            match instruction.name() {
                "bra" => continue,
                _ if has(&["gpu", "sys", "volatile"]) => known.clear(),
                "ld" => {}
                "st" if has(&["global", "shared", "local"]) => {
                    known.retain(|(_, form), _| !has(&[&form[1..7]]))
                }
                _ => known.clear(),
            }
            let Some(((form, to), address)) = access(line).zip(ids[index]) else { continue };
            if roles[index] == Role::Plain {
                known.entry((address, form)).or_insert(index);
            }
            let earlier = known.get(&(address, form)).copied().unwrap_or(index);
            if let Some((_, from)) = access(&lines[earlier]).filter(|_| earlier != index) {
                let kept = names.register(stem(from));
                code[earlier].push(copy(kept, from));
                code[index] = vec![copy(to, kept)];
            }
        }
        function.hot.extend(
            lines
                .iter()
                .zip(code)
                .flat_map(|(line, code)| code.into_iter().map(|it| line.with(it))),
        );
    }
}
