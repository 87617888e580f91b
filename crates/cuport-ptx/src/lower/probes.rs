//! Makes the probes of one function, which `coverage` describes.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cuport_syntax::ptx::{Operand, Type};

use super::flow::Effects;
use super::opcode::Opcode;
use super::scopes::Placed;
use crate::coverage::{Coverage, Traced};
use crate::program::{Function, Instruction, Step};
use crate::registers::{ALL, Compute, Row, lanes};
use crate::rounding::Format;

struct Prober<'a> {
    coverage: &'a mut Coverage,
    /// The probes that run before the present instruction.
    before: Vec<Instruction>,
}

impl Prober<'_> {
    /// Adds a probe that is set if a lane passes `guard`, and its values in `rows` pass `test`.
    fn add(
        &mut self,
        guard: (u32, u32),
        rows: [Row; 2],
        test: impl Fn([u64; 2]) -> bool + Send + Sync + 'static,
    ) -> usize {
        let probe = Arc::new(AtomicBool::new(false));
        self.coverage.probes.push(probe.clone());
        let step = Step::Compute(Compute::new(move |registers, mask| {
            if !probe.load(Relaxed)
                && lanes(mask).any(|lane| test(rows.map(|row| registers.get(row, lane))))
            {
                probe.store(true, Relaxed);
            }
        }));
        self.before.push(Instruction { step, guard, place: None });
        self.coverage.probes.len() - 1
    }

    fn always(&mut self, guard: (u32, u32)) -> usize {
        self.add(guard, [Row::TRUE; 2], |_| true)
    }

    /// Adds the probes of an instruction that compares or selects. For a selection, returns the
    /// probes of its two arms.
    fn outcomes(
        &mut self,
        syntax: &Placed<'_>,
        guard: (u32, u32),
        operands: &[Row],
    ) -> Option<[usize; 2]> {
        let mut opcode = Opcode::new(syntax.opcode);
        let ty = opcode.ty()?;
        let value = move |bits: u64| match ty {
            Type::Float(width) => Format::of_width(width).value(bits),
            _ => ty.value(bits) as f64,
        };
        match (opcode.name, operands) {
            ("selp", &[_, _, predicate]) => {
                Some([1, 0].map(|arm| self.add(guard, [predicate; 2], move |[is, _]| is == arm)))
            }
            (name @ ("setp" | "min" | "max"), &[a, b, ..]) => {
                let literals = syntax.operands.iter().filter_map(|operand| match operand {
                    Operand::Number(number) => Some(value(number.bits_as(ty))),
                    _ => None,
                });
                self.coverage.thresholds.extend(literals);
                if name == "setp" {
                    self.add(guard, [a, b], move |[a, b]| value(a) == value(b));
                    return None;
                }
                let arms = if name == "min" { [[a, b], [b, a]] } else { [[b, a], [a, b]] };
                Some(arms.map(|rows| self.add(guard, rows, move |[a, b]| value(a) <= value(b))))
            }
            _ => None,
        }
    }
}

/// Returns the probes that go before each instruction of `code`, and adds them to `coverage`.
pub(super) fn place(
    coverage: &mut Coverage,
    function: &Function,
    instructions: &[Placed<'_>],
    code: &[Option<Instruction>],
    effects: &[Effects],
) -> Vec<Vec<Instruction>> {
    let mut leaders = HashSet::new();
    for (instruction, next) in code.iter().zip(1..) {
        match instruction.as_ref().map(|instruction| &instruction.step) {
            Some(Step::Branch { target, .. }) => leaders.extend([*target, next]),
            Some(Step::Switch { targets, .. }) => leaders.extend(targets.iter().chain([&next])),
            Some(Step::Return | Step::Exit | Step::Trap | Step::Call(_)) => leaders.extend([next]),
            _ => {}
        }
    }
    let (mut prober, mut block) = (Prober { coverage, before: Vec::new() }, 0);
    let (mut all, mut traced) = (Vec::new(), Vec::new());
    for (index, ((syntax, instruction), effects)) in
        (0..).zip(instructions.iter().zip(code).zip(effects))
    {
        if index == 0 || leaders.contains(&index) {
            block = prober.always((Row::TRUE.index, 0));
        }
        if let Some(instruction @ Instruction { step, guard, .. }) = instruction {
            let skipped = usize::from(instruction.is_guarded());
            let mut probe = block;
            if instruction.is_guarded() {
                prober.always((guard.0, guard.1 ^ ALL));
                let taken = prober.always(*guard);
                // A branch decides something even if it is never taken.
                probe = if matches!(step, Step::Branch { .. }) { block } else { taken };
            }
            let operands = effects.reads.get(skipped..).unwrap_or_default();
            let mut reads = Vec::from_iter(effects.reads.iter().map(|&row| (row, probe)));
            if let Some(arms) = prober.outcomes(syntax, *guard, operands) {
                reads[skipped..].iter_mut().zip(arms).for_each(|(read, arm)| read.1 = arm);
            }
            let results = matches!(step, Step::Compute(_)).then(|| effects.writes.clone());
            let lines = function.lines(syntax.place).cloned().collect();
            traced.push(Traced { probe, lines, reads, results });
            // The guard's own line is reached even if the guarded instruction never runs.
            traced.extend((probe != block).then(|| Traced {
                probe: block,
                lines: Vec::new(),
                reads: effects.reads.iter().take(1).map(|&row| (row, block)).collect(),
                results: None,
            }));
        }
        all.push(std::mem::take(&mut prober.before));
    }
    coverage.functions.push(traced);
    all
}
