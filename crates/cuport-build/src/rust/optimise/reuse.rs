//! Gives a load the value that its thread has just loaded or stored there. ptxas does that only for weak
//! accesses, but it is as safe for the others: memory is read less often, never more.

use std::collections::HashMap;

use cuport_syntax::ptx::Statement;

use super::layout::Function;
use super::line::{Line, Names, copy, stem};
use super::traces::{self, Role};
use super::values::{Id, Values};
use super::weak::{CELL, has_any, is_arithmetic, simple_access};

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
            let has = |words: &[&str]| has_any(instruction, words);
            match instruction.name() {
                "bra" => continue,
                _ if has(&["gpu", "sys", "volatile"]) => known.clear(),
                "ld" => {}
                "st" if has(&["global", "shared", "local"]) => {
                    known.retain(|(_, form), _| !has(&[&form[1..7]]))
                }
                _ => known.clear(),
            }
            let Some(((form, _, to), address)) = simple_access(instruction).zip(ids[index]) else {
                continue;
            };
            if roles[index] == Role::Plain {
                known.entry((address, form)).or_insert(index);
            }
            let earlier = known.get(&(address, form)).copied().unwrap_or(index);
            if let Some((.., from)) =
                lines[earlier].instruction().and_then(simple_access).filter(|_| earlier != index)
            {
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
