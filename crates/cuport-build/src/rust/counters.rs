//! Proves that a loop ends, by finding a counter that has to reach a bound.
//!
//! A counter is a register to which each iteration adds the same constant. It wraps, so if `2^k` is
//! the largest power of two that divides the constant, the counter takes every `2^k`-th value in turn.

use std::collections::HashMap;

use cuport_syntax::ptx::{Instruction, Operand};

use super::flow::{Blocks, Graph};
use super::registers::{is_register, sources, written};

/// How many instructions a value is followed through. Beyond that it counts as unknown.
const DEPTH: u32 = 6;

/// A block, and the index of an instruction in it.
type Position = (usize, usize);

/// What `register` held at the start of the iteration, plus `offset`. A constant has no register.
#[derive(Clone, Copy, PartialEq)]
struct Value<'a> {
    register: Option<&'a str>,
    offset: i64,
}

pub(super) struct Counters<'g, 'a> {
    graph: &'g Graph<'a>,
    /// Where each register is written.
    definitions: HashMap<&'a str, Vec<Position>>,
}

/// The cycles through `header` that stay within `blocks`. An iteration is one such cycle.
struct Loop<'c, 'a> {
    all: &'c Counters<'c, 'a>,
    blocks: &'c Blocks,
    header: usize,
}

impl<'g, 'a> Counters<'g, 'a> {
    pub(super) fn new(graph: &'g Graph<'a>) -> Self {
        let mut definitions = HashMap::<&str, Vec<Position>>::new();
        for (number, block) in graph.blocks.iter().enumerate() {
            for (index, instruction) in block.instructions.iter().enumerate() {
                for register in written(instruction) {
                    definitions.entry(register).or_default().push((number, index));
                }
            }
        }
        Self { graph, definitions }
    }

    /// Whether a thread that stays within `blocks` comes back to `header` only a finite number of times.
    pub(super) fn ends(&self, blocks: &Blocks, header: usize) -> bool {
        let this = Loop { all: self, blocks, header };
        blocks.iter().rev().any(|&block| {
            this.must_leave_at(block) && self.graph.is_on_each_cycle(block, header, blocks)
        })
    }

    fn at(&self, (block, index): Position) -> &'a Instruction<'a> {
        self.graph.blocks[block].instructions[index]
    }

    fn definitions(&self, register: &str) -> impl Iterator<Item = Position> {
        self.definitions.get(register).into_iter().flatten().copied()
    }

    /// A number that no value of `operand` exceeds, if its bits are read as unsigned.
    fn largest(&self, operand: &Operand<'_>, depth: u32) -> u64 {
        let of_definition = |at: Position| {
            let (instruction, of) = (self.at(at), |operand| self.largest(operand, depth - 1));
            match (instruction.opcode, sources(instruction)) {
                _ if depth == 0 => u64::MAX,
                ("min.u32" | "min.u64" | "and.b32" | "and.b64", [a, b]) => of(a).min(of(b)),
                ("mov.b32" | "mov.b64" | "cvt.u32.u64" | "cvt.u64.u32", [a]) => of(a),
                _ => u64::MAX,
            }
        };
        let of_register = || self.definitions(operand.name()?).map(of_definition).max();
        operand.integer().or_else(of_register).unwrap_or(u64::MAX)
    }

    /// The number of low bits that are zero in every value of `operand`.
    fn low_zeros(&self, operand: &Operand<'_>, depth: u32) -> u32 {
        let of_register =
            || self.definitions(operand.name()?).map(|at| self.low_zeros_at(at, depth)).min();
        operand.integer().map(u64::trailing_zeros).or_else(of_register).unwrap_or(0)
    }

    /// The number of low bits that are zero in what the instruction at `position` writes.
    fn low_zeros_at(&self, position: Position, depth: u32) -> u32 {
        let (instruction, of) = (self.at(position), |operand| self.low_zeros(operand, depth - 1));
        match (instruction.name(), sources(instruction)) {
            _ if depth == 0
                || written(instruction).count() != 1
                || instruction.ty().starts_with('f') =>
            {
                0
            }
            ("mov" | "neg", [a]) => of(a),
            ("add" | "sub", [a, b]) => of(a).min(of(b)),
            ("and", [a, b]) => of(a).max(of(b)),
            ("shl", [_, count]) => count.integer().and_then(|it| it.try_into().ok()).unwrap_or(0),
            ("mul", [a, b]) if !instruction.opcode.contains(".hi") => of(a).max(of(b)),
            _ => 0,
        }
    }
}

impl<'a> Loop<'_, 'a> {
    /// Whether the jump at the end of `block` leaves the loop sooner or later.
    fn must_leave_at(&self, block: usize) -> bool {
        let own = &self.all.graph.blocks[block];
        let guard =
            own.instructions.last().filter(|last| last.name() == "bra").and_then(|it| it.guard);
        let (Some(guard), &[taken, next]) = (guard, &own.successors[..]) else { return false };
        let [stays_if_taken, stays_otherwise] = [taken, next].map(|to| self.blocks.contains(&to));
        let (staying, end) = (stays_if_taken != guard.is_negated, (block, own.instructions.len()));
        stays_if_taken != stays_otherwise && self.cannot_stay(guard.predicate, staying, end, DEPTH)
    }

    /// The instructions whose result `register` may hold just before `position`. `None` stands for
    /// what it held at the start of the iteration.
    fn sources(&self, register: &str, position: Position) -> Vec<Option<Position>> {
        let own = self.all.definitions(register).filter(|(block, _)| self.blocks.contains(block));
        let own = Vec::from_iter(own);
        if own.is_empty() {
            return vec![None];
        }
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![position], Blocks::new());
        while let Some((block, end)) = pending.pop() {
            let last = own.iter().rfind(|&&(holder, index)| holder == block && index < end);
            if last.is_some() || block == self.header {
                found.push(last.copied());
            } else {
                pending.extend(self.ends_before(block).filter(|&(before, _)| seen.insert(before)));
            }
        }
        found
    }

    /// The end of each block of the loop that leads to `block`.
    fn ends_before(&self, block: usize) -> impl Iterator<Item = Position> {
        let before = self.all.graph.blocks[block].predecessors.iter();
        before.filter(|before| self.blocks.contains(before)).map(|&before| (before, usize::MAX))
    }

    /// What `operand` holds just before `position`, if that is the same on every way there.
    fn value(&self, operand: &Operand<'a>, position: Position, depth: u32) -> Option<Value<'a>> {
        let Some(operand) = operand.name().filter(|it| is_register(it)) else {
            return Some(Value { register: None, offset: operand.integer()?.cast_signed() });
        };
        let of_source = |source: Option<Position>| {
            let Some(at) = source else {
                return Some(Value { register: Some(operand), offset: 0 });
            };
            let instruction = Some(self.all.at(at)).filter(|it| it.guard.is_none() && depth > 0)?;
            let (from, added) = match (instruction.opcode, sources(instruction)) {
                ("mov.b16" | "mov.b32" | "mov.b64", [from]) => (from, 0),
                ("add.s16" | "add.s32" | "add.s64", [from, added]) => {
                    (from, added.integer()?.cast_signed())
                }
                _ => return None,
            };
            let value = self.value(from, at, depth - 1)?;
            Some(Value { offset: value.offset.wrapping_add(added), ..value })
        };
        the_same(self.sources(operand, position).into_iter().map(of_source))
    }

    /// What each iteration adds to `value`.
    fn step(&self, value: Value<'a>) -> Option<i64> {
        let Some(register) = value.register else { return Some(0) };
        let next = the_same(
            self.ends_before(self.header)
                .map(|end| self.value(&Operand::Name(register, 0), end, DEPTH)),
        )?;
        (next.register == value.register).then_some(next.offset)
    }

    /// The number of low bits that are zero in `value` in the first iteration.
    fn low_zeros(&self, value: Value<'a>) -> u32 {
        let enters = |block: &usize| {
            self.all.graph.blocks[*block].predecessors.iter().any(|it| !self.blocks.contains(it))
        };
        if self.blocks.iter().any(|block| *block != self.header && enters(block)) {
            return 0;
        }
        let before = value.register.into_iter().flat_map(|register| self.all.definitions(register));
        let before = before.filter(|(block, _)| !self.blocks.contains(block));
        let start = before.map(|at| self.all.low_zeros_at(at, DEPTH)).min();
        start
            .unwrap_or(if value.register.is_some() { 0 } else { 64 })
            .min(value.offset.trailing_zeros())
    }

    /// Whether `predicate`, as it is at `position`, cannot equal `staying` in every iteration.
    fn cannot_stay(&self, predicate: &str, staying: bool, position: Position, depth: u32) -> bool {
        let Some(at) = the_same(self.sources(predicate, position).into_iter()) else {
            return false;
        };
        let instruction = self.all.at(at);
        let part = |part: &Operand<'_>, staying: bool| {
            part.name().is_some_and(|it| self.cannot_stay(it, staying, at, depth - 1))
        };
        match (instruction.opcode, sources(instruction), staying) {
            _ if depth == 0 || instruction.guard.is_some() => false,
            ("not.pred", [a], _) => part(a, !staying),
            ("and.pred", [a, b], true) | ("or.pred", [a, b], false) => {
                part(a, staying) || part(b, staying)
            }
            (opcode, [a, b], _) => opcode
                .strip_prefix("setp.")
                .and_then(|comparison| self.comparison_changes(comparison, [a, b], staying, at))
                .unwrap_or(false),
            _ => false,
        }
    }

    /// Whether a comparison of a counter with a bound, such as `lt.u32`, cannot always give `staying`.
    fn comparison_changes(
        &self,
        comparison: &str,
        [a, b]: [&Operand<'a>; 2],
        staying: bool,
        at: Position,
    ) -> Option<bool> {
        let (relation, ty) = comparison.split_once('.')?;
        let bits: u32 = ty.strip_prefix(['b', 's', 'u'])?.parse().ok()?;
        // Whether the loop stays for a counter below, at and above the bound.
        let holds = match relation {
            "eq" => [false, true, false],
            "ne" => [true, false, true],
            "lt" => [true, false, false],
            "le" => [true, true, false],
            "gt" => [false, false, true],
            "ge" => [false, true, true],
            _ => return None,
        };
        let mut stays = holds.map(|holds| holds == staying);
        let a = self.value(a, at, DEPTH)?;
        let b = self.value(b, at, DEPTH)?;
        let (counter, step, bound) = match (self.step(a)?, self.step(b)?) {
            (step, 0) => (a, step, b),
            (0, step) => {
                stays.reverse();
                (b, step, a)
            }
            _ => return None,
        };
        let zeros = Some(step.trailing_zeros()).filter(|&zeros| zeros < bits)?;
        // The loop is left for a range of values, which the counter cannot jump if it is long enough.
        let (all, origin) = (1_i128 << bits, i128::from(ty.starts_with('s')) << (bits - 1));
        let below =
            bound.register.is_none().then(|| (i128::from(bound.offset) + origin).rem_euclid(all));
        let largest = bound
            .register
            .filter(|_| bound.offset == 0)
            .map(|it| self.all.largest(&Operand::Name(it, 0), DEPTH));
        let above = largest.map_or(0, |largest| (all - 1 - origin - i128::from(largest)).max(0));
        let lengths = below.map_or([0, 1, above], |below| [below, 1, all - 1 - below]);
        let leaving: i128 = (0..3).filter(|&part| !stays[part]).map(|part| lengths[part]).sum();
        let meets_bound = !stays[1] && self.low_zeros(counter).min(self.low_zeros(bound)) >= zeros;
        Some(leaving >= 1 << zeros || meets_bound)
    }
}

/// The one value that all of `values` are.
fn the_same<T: PartialEq + Copy>(mut values: impl Iterator<Item = Option<T>>) -> Option<T> {
    let first = values.next()??;
    values.all(|other| other == Some(first)).then_some(first)
}
