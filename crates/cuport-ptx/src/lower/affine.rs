//! Finds the instructions whose results may be affine in the thread's index, and marks those that lead to an
//! address, a comparison or the check of an index.

use std::collections::{HashMap, HashSet};

use cuport_syntax::ptx::{Space, Type};

use super::compare::Relation;
use super::flow::Effects;
use super::opcode::Opcode;
use super::scopes::Placed;
use crate::affine::{Affine, Linear, Sign};
use crate::memory::window;
use crate::program::{Check, Fixed, Function, Instruction, Step};
use crate::registers::{Bank, Row};

/// How a row's value can differ between the threads of a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Uniform,
    Affine,
    Varying,
}

fn linear(syntax: &Placed<'_>, Effects { reads, writes, .. }: &Effects) -> Option<Linear> {
    let mut opcode = Opcode::new(syntax.opcode);
    let ty =
        opcode.ty().filter(|it| matches!(it, Type::Signed(32 | 64) | Type::Unsigned(32 | 64)))?;
    let sign = |ty: Type| if ty.is_signed() { Sign::Signed } else { Sign::Unsigned };
    let wide = opcode.flag("wide").then_some(sign(ty));
    let name = opcode.name;
    let (operation, count) = match name {
        "mov"
            if super::markers::parse(syntax).is_none()
                && reads.first()?.bank == writes.first()?.bank =>
        {
            (Linear::Offset(0), 1)
        }
        "cvta" => {
            let shift = window(opcode.take(Space::named)?);
            (Linear::Offset(if opcode.flag("to") { shift.wrapping_neg() } else { shift }), 1)
        }
        "cvt" => match (ty.bits(), opcode.ty()?) {
            (64, from @ (Type::Signed(32) | Type::U32)) => (Linear::Widen(sign(from)), 1),
            (32, Type::Signed(64) | Type::U64) => (Linear::Offset(0), 1),
            _ => return None,
        },
        "add" => (Linear::Add, 2),
        "sub" => (Linear::Subtract, 2),
        "shl" => (Linear::Shift, 2),
        "or" => (Linear::Or, 2),
        "mul" if wide.is_some() || opcode.flag("lo") => (Linear::Multiply(wide), 2),
        "mad" if wide.is_some() || opcode.flag("lo") => (Linear::MultiplyAdd(wide), 3),
        "setp" => {
            let Relation([less, equal, greater, _]) = opcode.take(Relation::named)?;
            (Linear::Compare(sign(ty), [less, equal, greater]), 2)
        }
        "and" | "xor" | "shr" | "div" | "rem" | "min" | "max" => (Linear::Uniform, 2),
        "mul" if opcode.flag("hi") => (Linear::Uniform, 2),
        "not" | "neg" => (Linear::Uniform, 1),
        _ => return None,
    };
    let bank = match operation {
        Linear::Compare(..) => Bank::Predicate,
        _ if wide.is_some() => Bank::Wide,
        _ => Bank::holding(ty.bits()),
    };
    let is_plain = matches!(writes[..], [only] if only.bank == bank) && reads.len() == count;
    (is_plain && opcode.is_spent()).then_some(operation)
}

fn class_of(operation: Option<Linear>, operands: &[Class]) -> Class {
    match (operation, operands) {
        (None, _)
        | (
            Some(Linear::Multiply(_) | Linear::MultiplyAdd(_)),
            [Class::Affine, Class::Affine, ..],
        )
        | (Some(Linear::Shift), [_, Class::Affine]) => Class::Varying,
        (Some(Linear::Uniform), _) if operands.contains(&Class::Affine) => Class::Varying,
        _ => operands.iter().copied().fold(Class::Uniform, Class::max),
    }
}

/// The rows that have one writer, and are read only after it and before the next label, branch or barrier.
fn temporaries(code: &[Option<Instruction>], effects: &[Effects]) -> HashSet<Row> {
    let mut starts = HashSet::<usize>::new();
    for (index, instruction) in code.iter().enumerate() {
        match instruction.as_ref().map(|it| &it.step) {
            Some(Step::Branch { target, .. }) => starts.extend([*target as usize, index + 1]),
            Some(Step::Switch { targets, .. }) => {
                starts.extend(targets.iter().map(|&it| it as usize))
            }
            Some(Step::Barrier(_)) => starts.extend([index + 1]),
            _ => {}
        }
    }
    // For each row, the stretch that writes it, unless it is no temporary.
    let (mut homes, mut stretch) = (HashMap::<Row, Option<usize>>::new(), 0);
    for (index, Effects { reads, writes, .. }) in effects.iter().enumerate() {
        stretch += usize::from(starts.contains(&index));
        for &row in reads {
            homes.entry(row).or_default().take_if(|home| *home != stretch);
        }
        for &row in writes {
            homes.entry(row).and_modify(|home| *home = None).or_insert(Some(stretch));
        }
    }
    homes.into_iter().filter_map(|(row, home)| home.map(|_| row)).collect()
}

/// Gives those steps their `Affine`. `before` has the steps that go before each instruction, which may read its operands.
pub(super) fn mark(
    instructions: &[Placed<'_>],
    code: &mut [Option<Instruction>],
    before: &[Vec<Instruction>],
    effects: &[Effects],
    function: &mut Function,
) {
    let operation = |index: usize| match &code[index] {
        Some(own @ Instruction { step: Step::Compute(_), .. })
            if !own.is_guarded() && before[index].is_empty() =>
        {
            linear(&instructions[index], &effects[index])
        }
        _ => None,
    };
    let mut operations = Vec::from_iter((0..code.len()).map(operation));
    let temporaries = temporaries(code, effects);
    for ((instruction, effects), operation) in code.iter_mut().zip(effects).zip(&operations) {
        if let (Some(Instruction { step: Step::Compute(compute), .. }), Some(_)) =
            (instruction, operation)
        {
            compute.is_temporary = temporaries.contains(&effects.writes[0]);
        }
    }
    let [mut readers, mut writers] = [(); 2].map(|()| HashMap::<Row, Vec<usize>>::new());
    for (index, Effects { reads, writes, .. }) in effects.iter().enumerate() {
        reads.iter().for_each(|&row| readers.entry(row).or_default().push(index));
        writes.iter().for_each(|&row| writers.entry(row).or_default().push(index));
    }

    let mut classes =
        HashMap::<Row, Class>::from_iter(writers.keys().map(|&row| (row, Class::Uniform)));
    classes.extend(function.fixed.iter().map(|&(row, value)| match value {
        Fixed::Thread(_) => (row, Class::Affine),
        Fixed::Lane | Fixed::LaneMask(_) | Fixed::Warp | Fixed::Frame { .. } => {
            (row, Class::Varying)
        }
        _ => (row, Class::Uniform),
    }));
    let mut pending = Vec::from_iter((0..code.len()).rev());
    while let Some(index) = pending.pop() {
        let operands = effects[index]
            .reads
            .iter()
            .map(|row| classes.get(row).map_or(Class::Varying, |&it| it));
        let class = class_of(operations[index], &Vec::from_iter(operands));
        operations[index].take_if(|_| class == Class::Varying);
        for &row in &effects[index].writes {
            if classes[&row] < class {
                classes.insert(row, class);
                pending.extend(readers.get(&row).into_iter().flatten());
            }
        }
    }
    let is_comparison = |operation: &Option<Linear>| matches!(operation, Some(Linear::Compare(..)));
    for (operation, effects) in operations.iter_mut().zip(effects).filter(|it| !is_comparison(it.0))
    {
        operation.take_if(|_| classes[&effects.writes[0]] == Class::Varying);
    }

    let with_sources = |mut pending: Vec<Row>| {
        let mut found = HashSet::new();
        while let Some(row) = pending.pop() {
            if found.insert(row) {
                let own = writers.get(&row).into_iter().flatten();
                let own =
                    own.filter(|&&it| operations[it].is_some() && !is_comparison(&operations[it]));
                pending.extend(own.flat_map(|&it| &effects[it].reads));
            }
        }
        found
    };
    // The rows whose forms are of use, and those that are needed in each lane.
    let (mut wanted, mut needed) = (Vec::new(), Vec::new());
    for (index, (instruction, Effects { reads, .. })) in code.iter().zip(effects).enumerate() {
        let own = match instruction.as_ref().map(|it| &it.step) {
            Some(Step::Access(transfer)) => Some(transfer.base),
            Some(Step::Check(check)) if let Check::Index(row, _) = **check => Some(row),
            _ => None,
        };
        let own = reads.iter().position(|&row| Some(row) == own);
        match operations[index] {
            Some(Linear::Compare(..)) => wanted.extend(reads),
            None | Some(Linear::Uniform) => {
                for (position, &row) in reads.iter().enumerate() {
                    if Some(position) == own { &mut wanted } else { &mut needed }.push(row);
                }
            }
            Some(_) => {}
        }
    }
    let wanted = with_sources(wanted);
    let is_marked = |index: usize| {
        is_comparison(&operations[index])
            || (operations[index].is_some() && wanted.contains(&effects[index].writes[0]))
    };
    let unmarked = (0..code.len()).filter(|&it| operations[it].is_some() && !is_marked(it));
    needed.extend(unmarked.flat_map(|it| &effects[it].reads));
    let needed = with_sources(needed);
    let is_lazy =
        |(row, value): &&(Row, Fixed)| matches!(value, Fixed::Block(_)) && !needed.contains(row);
    function.lazy = function.fixed.iter().filter(is_lazy).map(|it| it.0).collect();
    for (index, (instruction, Effects { reads, writes, .. })) in
        code.iter_mut().zip(effects).enumerate()
    {
        if let (Some(Instruction { step: Step::Compute(compute), .. }), Some(operation)) =
            (instruction, operations[index].filter(|_| is_marked(index)))
        {
            compute.affine = Some(Box::new(Affine {
                operation,
                inputs: [0, 1, 2].map(|at| reads[at.min(reads.len() - 1)]),
                output: writes[0],
                is_lazy: !needed.contains(&writes[0]),
            }));
        }
    }
}
