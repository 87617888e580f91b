//! Lets the driver's compiler drop the checks of indices that come from a thread's own, such as `tile[t.y]`.
//!
//! Such a check is tried for every thread. If the first to fail is the `n`-th along an axis, the check is
//! made only in a block that is larger along that axis. `cuport-device` puts the block's size into the PTX as a number.

use std::collections::HashMap;
use std::rc::Rc;

use cuport_syntax::ptx::{Guard, Operand};

use super::layout::Function;
use super::line::{Line, Names, jump};
use super::traces::{self, Role};
use crate::rust::parsed;
use crate::rust::registers::written;

const MOST_THREADS: u64 = 1024;
/// How many instructions a value is followed through.
const DEPTH: u32 = 16;

/// The value for each index along the axis, such as `x`. A constant has no axis, and one value.
#[derive(Clone)]
struct Table<'a> {
    axis: Option<&'a str>,
    values: Rc<[u64]>,
}

struct Tables<'l, 'a> {
    lines: &'l [Line<'a>],
    roles: &'l [Role],
    /// The indices of the lines that write each register, in their order.
    writers: HashMap<&'a str, Vec<usize>>,
    /// What the line with each index computes.
    known: HashMap<usize, Option<Table<'a>>>,
}

/// What `opcode` makes of its operands, if it is one of the simple ones on integers.
fn operation(opcode: &str) -> Option<impl Fn([u64; 3]) -> u64 + use<>> {
    let words = Vec::from_iter(opcode.split('.'));
    let bits = |ty: &str| {
        if ty == "pred" { Some(1) } else { ty.strip_prefix(['b', 'u', 's'])?.parse::<u32>().ok() }
    };
    let (ty, name) = words.split_last()?;
    let (from, is_signed) = (bits(ty)?, ty.starts_with('s'));
    let (to, compute): (u32, fn([i128; 3]) -> i128) = match *name {
        ["mov"] => (from, |[a, ..]| a),
        ["cvt", to @ ("u32" | "s32" | "u64" | "s64")] => (bits(to)?, |[a, ..]| a),
        ["add"] => (from, |[a, b, _]| a + b),
        ["sub"] => (from, |[a, b, _]| a - b),
        ["mul", "lo"] => (from, |[a, b, _]| a.wrapping_mul(b)),
        ["mul", "wide"] => (2 * from, |[a, b, _]| a.wrapping_mul(b)),
        ["mad", "lo"] => (from, |[a, b, c]| a.wrapping_mul(b).wrapping_add(c)),
        ["shl"] if from >= 32 => (from, |[a, b, _]| a.unbounded_shl(b as u32)),
        ["shr"] if from >= 32 => (from, |[a, b, _]| a.unbounded_shr(b as u32)),
        ["and"] => (from, |[a, b, _]| a & b),
        ["or"] => (from, |[a, b, _]| a | b),
        ["xor"] => (from, |[a, b, _]| a ^ b),
        ["not"] => (from, |[a, ..]| !a),
        ["min"] => (from, |[a, b, _]| a.min(b)),
        ["max"] => (from, |[a, b, _]| a.max(b)),
        ["setp", "lt"] => (1, |[a, b, _]| (a < b).into()),
        ["setp", "le"] => (1, |[a, b, _]| (a <= b).into()),
        ["setp", "gt"] => (1, |[a, b, _]| (a > b).into()),
        ["setp", "ge"] => (1, |[a, b, _]| (a >= b).into()),
        _ => return None,
    };
    let number = move |raw: u64| match raw << (64 - from) {
        top if is_signed => i128::from(top.cast_signed() >> (64 - from)),
        top => i128::from(top >> (64 - from)),
    };
    (from <= 64 && to <= 64)
        .then_some(move |raw: [u64; 3]| compute(raw.map(number)) as u64 & u64::MAX >> (64 - to))
}

impl<'a> Tables<'_, 'a> {
    fn of_operand(&mut self, operand: &Operand<'a>, line: usize, depth: u32) -> Option<Table<'a>> {
        match *operand {
            Operand::Name(name, 0) => match name.strip_prefix("%tid.") {
                None => self.of_register(name, line, depth.checked_sub(1)?),
                axis => Some(Table { axis, values: (0..MOST_THREADS).collect() }),
            },
            _ => Some(Table { axis: None, values: [operand.integer()?].into() }),
        }
    }

    /// What `register` holds before `line`, if it has one writer, or one just before in the same trace.
    fn of_register(&mut self, register: &'a str, line: usize, depth: u32) -> Option<Table<'a>> {
        let writers = self.writers.get(register)?;
        let writer = *writers[..writers.partition_point(|&it| it < line)].last()?;
        let is_straight = || {
            self.roles[writer..line].iter().rev().all(|it| matches!(it, Role::Plain | Role::Check))
        };
        (writers.len() == 1 || is_straight()).then_some(())?;
        if !self.known.contains_key(&writer) {
            let table = self.of_line(writer, depth);
            self.known.insert(writer, table);
        }
        self.known[&writer].clone()
    }

    fn of_line(&mut self, line: usize, depth: u32) -> Option<Table<'a>> {
        let instruction = self.lines[line].instruction()?;
        let [Operand::Name(..), sources @ ..] = &instruction.operands[..] else { return None };
        let takes = if instruction.name() == "mad" { 3 } else { 2 };
        let compute = operation(instruction.opcode)
            .filter(|_| instruction.guard.is_none() && sources.len() <= takes)?;
        let sources: Vec<Table<'a>> =
            sources.iter().map(|it| self.of_operand(it, line, depth)).collect::<Option<_>>()?;
        let axis = sources.iter().find_map(|it| it.axis);
        sources.iter().all(|it| it.axis.is_none() || it.axis == axis).then_some(())?;
        let at = |thread: usize| {
            compute(
                [0, 1, 2]
                    .map(|at| sources.get(at).map_or(0, |it| it.values[thread % it.values.len()])),
            )
        };
        Some(Table {
            axis,
            values: (0..axis.map_or(1, |_| MOST_THREADS as usize)).map(at).collect(),
        })
    }
}

pub(super) fn limit_checks<'a>(function: &mut Function<'a>, names: &mut Names<'a>) {
    let (roles, old) = (traces::roles(function), std::mem::take(&mut function.hot));
    let mut tables =
        Tables { lines: &old, roles: &roles, writers: HashMap::new(), known: HashMap::new() };
    for (index, line) in old.iter().enumerate() {
        line.instruction()
            .into_iter()
            .flat_map(written)
            .for_each(|it| tables.writers.entry(it).or_default().push(index));
    }
    for (index, (line, &role)) in old.iter().zip(&roles).enumerate() {
        let Some((Some(Guard { predicate, is_negated }), target)) =
            line.jump().filter(|_| role == Role::Check)
        else {
            function.hot.push(line.clone());
            continue;
        };
        let table =
            tables.of_register(predicate, index, DEPTH).and_then(|it| Some((it.axis?, it.values)));
        match table
            .map(|(axis, values)| (axis, values.iter().position(|&it| (it != 0) != is_negated)))
        {
            Some((_, None)) => {}
            Some((axis, Some(first @ 2..))) => {
                let [size, is_larger, own, fails] =
                    ["%r", "%p", "%p", "%p"].map(|stem| names.register(stem));
                let text = format!(
                    "mov.u32 {size}, %ntid.{axis}; setp.gt.u32 {is_larger}, {size}, {first};
                     {}.pred {own}, {predicate}; and.pred {fails}, {own}, {is_larger};",
                    if is_negated { "not" } else { "mov" }
                );
                let check = jump(Some(Guard { predicate: fails, is_negated: false }), target);
                function.hot.extend(
                    parsed(names.arena.alloc_str(&text))
                        .into_iter()
                        .chain([check])
                        .map(|it| line.with(it)),
                );
            }
            _ => function.hot.push(line.clone()),
        }
    }
}
