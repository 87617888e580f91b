//! Compares a 32-bit index with a parameter, such as a slice's length, in 32 bits. A GPU has no wider comparison.

use std::collections::{BTreeMap, HashMap};

use cuport_syntax::ptx::{Instruction, Operand, Statement};

use super::layout::Function;
use super::line::{Line, Names};
use crate::rust::parsed;
use crate::rust::registers::written;

/// The relation in the order of index and bound, and those two, if `line` tests whether one is below the other.
fn comparison<'a>(line: &Line<'a>) -> Option<(&'static str, &'a str, &'a str)> {
    let Instruction { opcode, operands, guard: None } = line.instruction()? else { return None };
    let [Operand::Name(_, 0), Operand::Name(a, 0), Operand::Name(b, 0)] = operands[..] else {
        return None;
    };
    match *opcode {
        "setp.lt.u64" => Some(("lt", a, b)),
        "setp.ge.u64" => Some(("ge", a, b)),
        "setp.gt.u64" => Some(("lt", b, a)),
        "setp.le.u64" => Some(("ge", b, a)),
        _ => None,
    }
}

pub(super) fn narrow<'a>(function: &mut Function<'a>, names: &mut Names<'a>) {
    let mut writers = HashMap::<&str, Vec<&str>>::new();
    for instruction in function.hot.iter().chain(&function.cold).filter_map(Line::instruction) {
        written(instruction).for_each(|it| writers.entry(it).or_default().push(instruction.opcode));
    }
    let is_wanted = |&(_, index, bound): &(&str, &str, &str)| {
        writers.get(index).is_some_and(|all| all.iter().all(|&it| it == "cvt.s64.s32"))
            && writers.get(bound).is_some_and(|all| all[..] == ["ld.param.b64"])
    };
    let mut uses = BTreeMap::<&str, usize>::new();
    for (.., bound) in function.hot.iter().filter_map(comparison).filter(is_wanted) {
        *uses.entry(bound).or_default() += 1;
    }
    // The narrow bound takes as many instructions as one and a half comparisons save.
    let loaded = function.hot.iter().filter_map(Line::instruction).flat_map(written);
    let worthwhile = Vec::from_iter(loaded.filter(|it| uses.get(it) > Some(&1)));
    let narrow = HashMap::<&str, &str>::from_iter(
        worthwhile.into_iter().map(|it| (it, names.register("%r"))),
    );
    for line in std::mem::take(&mut function.hot) {
        let result = line.instruction().and_then(|it| written(it).next()).unwrap_or_default();
        let text = match (comparison(&line).filter(is_wanted), narrow.get(result)) {
            (Some((relation, index, bound)), _) if let Some(bound) = narrow.get(bound) => {
                let low = names.register("%r");
                format!("cvt.u32.u64 {low}, {index}; setp.{relation}.u32 {result}, {low}, {bound};")
            }
            // A bound that is no widened `i32` lies above each index that is not negative, and below the others.
            (_, Some(bound)) => {
                function.hot.push(line.clone());
                let [low, wide, fits] = ["%r", "%rd", "%p"].map(|stem| names.register(stem));
                format!(
                    "cvt.u32.u64 {low}, {result}; cvt.s64.s32 {wide}, {low}; setp.eq.b64 {fits}, {wide}, {result};
                    selp.b32 {bound}, {low}, -2147483648, {fits};"
                )
            }
            _ => {
                function.hot.push(line);
                continue;
            }
        };
        let code: Vec<Statement<'a>> = parsed(names.arena.alloc_str(&text));
        function.hot.extend(code.into_iter().map(|it| line.with(it)));
    }
}
