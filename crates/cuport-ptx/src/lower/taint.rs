//! Follows undefined values through a function's registers: those of unset variables, and those that a shuffle
//! reads from a lane that is not there.
//!
//! Such a value is no fault until it has an effect, since correct code computes with one and then selects another.
//! So each row that may hold one gets a `Taint`, which further steps keep up, and a `Check` stands before each effect.
//! Local memory and calls drop the taint.

use std::collections::HashMap;

use cuport_syntax::ptx::Space;

use super::flow::Effects;
use super::operands::Names;
use super::scopes::Placed;
use crate::Undefined;
use crate::program::{Action, Check, Effect, ExchangeKind, Instruction, Origin, Step, Taint};
use crate::registers::{Bank, Mask, Registers, Row, Value};

/// An operand that may be undefined.
struct Input {
    taint: Taint,
    /// It has no part in the result in the lanes where this row has this value, and is itself defined.
    cancelled_by: Option<(Row, u64, Option<Taint>)>,
}

impl Input {
    #[inline(always)]
    fn lanes(&self, registers: &Registers) -> Mask {
        let own = registers.predicates[self.taint.lanes as usize];
        let Some((row, value, other)) = self.cancelled_by.filter(|_| own != 0) else { return own };
        let values = registers.widened(row);
        let is_defined = !other.map_or(0, |it| registers.predicates[it.lanes as usize]);
        own & !(is_defined & bool::collect(|lane| values[lane] == value))
    }
}

/// The row and the value that make an instruction ignore its operand `index`.
fn canceller(opcode: &str, operands: &[Row], index: usize) -> Option<(Row, u64)> {
    match (opcode.split('.').next()?, index) {
        ("selp", 0 | 1) => Some((*operands.get(2)?, index as u64)),
        ("and" | "mul" | "mad" | "fma", 0 | 1) => Some((*operands.get(1 - index)?, 0)),
        ("or", 0 | 1) if opcode == "or.pred" => Some((*operands.get(1 - index)?, 1)),
        _ => None,
    }
}

/// The step that gives `output` the taint of `inputs`. `used_at` is the place, if the instruction computes with them.
fn propagation(inputs: Vec<Input>, output: Taint, used_at: Option<u16>) -> Step {
    Step::compute(
        #[inline(always)]
        move |registers, mask| {
            let mut all = 0;
            for input in &inputs {
                let new = input.lanes(registers) & mask & !all;
                if new != 0 {
                    let origins = u32::row(registers, input.taint.origins);
                    let origins = u32::collect(|lane| {
                        used_at
                            .map_or(origins[lane], |place| Origin(origins[lane]).used_at(place).0)
                    });
                    u32::store(registers, output.origins, new, origins);
                    all |= new;
                }
            }
            bool::store(registers, output.lanes, mask, all);
        },
    )
}

fn start(source: usize, output: Taint) -> Step {
    Step::compute(
        #[inline(always)]
        move |registers, mask| {
            u32::store(registers, output.origins, mask, u32::collect(|_| Origin::new(source, 0).0));
            bool::store(registers, output.lanes, mask, mask);
        },
    )
}

/// The rows whose values `step` gives an effect.
fn effects_of(step: &Step) -> Vec<(Row, Effect)> {
    let Step::Access(transfer) = step else { return Vec::new() };
    let stored = match &transfer.action {
        _ if matches!(transfer.space, Space::Local | Space::Param) => &[][..],
        Action::Load => &[],
        Action::Store => &transfer.data,
        Action::Atomic(atomic) => &atomic.operands,
    };
    // A generic address may lead to shared memory too, so it gets the milder rule.
    let effect = if transfer.space == Space::Global { Effect::Global } else { Effect::Shared };
    stored.iter().map(|&row| (row, effect)).chain([(transfer.base, Effect::Address)]).collect()
}

fn passes_on(step: &Step) -> bool {
    match step {
        Step::Exchange(exchange) => matches!(exchange.kind, ExchangeKind::Shuffle { .. }),
        step => matches!(step, Step::Compute(_)),
    }
}

/// Gives a taint to each row that an undefined value can reach.
fn taints(
    names: &mut Names<'_, '_>,
    code: &[Option<Instruction>],
    effects: &[Effects],
) -> HashMap<Row, Taint> {
    let sources = effects.iter().filter(|it| it.undefined.is_some());
    let mut pending = Vec::from_iter(sources.flat_map(|it| it.writes.first()).copied());
    let (mut readers, mut taints) = (HashMap::<Row, Vec<&Effects>>::new(), HashMap::new());
    for (instruction, effects) in code.iter().zip(effects).filter(|_| !pending.is_empty()) {
        if instruction.as_ref().is_some_and(|it| passes_on(&it.step)) {
            effects.reads.iter().for_each(|&row| readers.entry(row).or_default().push(effects));
        }
    }
    while let Some(row) = pending.pop() {
        taints.entry(row).or_insert_with(|| Taint {
            lanes: names.fresh(Bank::Predicate).index,
            origins: names.fresh(Bank::Narrow).index,
        });
        pending.extend(readers.remove(&row).into_iter().flatten().flat_map(|it| &it.writes));
    }
    taints
}

/// What makes each undefined value, and its place.
type Sources = Vec<(Undefined, Option<u32>)>;

/// Returns the steps that go before each instruction, and the function's sources of undefined values.
/// `is_declaration` says whether a place is a line that declares an unset variable.
pub(super) fn follow(
    names: &mut Names<'_, '_>,
    instructions: &[Placed<'_>],
    code: &mut [Option<Instruction>],
    effects: &[Effects],
    is_declaration: impl Fn(u32) -> bool,
) -> (Vec<Vec<Instruction>>, Sources) {
    let (taints, mut sources, mut all) = (taints(names, code, effects), Vec::new(), Vec::new());
    for ((syntax, instruction), effects) in instructions.iter().zip(code).zip(effects) {
        let mut before = Vec::new();
        if let Some(instruction) = instruction.as_mut().filter(|_| !taints.is_empty()) {
            let (guard, place) = (instruction.guard, instruction.place);
            let (guards, operands) = effects.reads.split_at(instruction.is_guarded().into());
            let decided = guards.iter().map(|&row| (row, Effect::Branch));
            for (row, effect) in decided.chain(effects_of(&instruction.step)) {
                let Some(taint) = taints.get(&row) else { continue };
                let origins = Row { bank: Bank::Narrow, index: taint.origins };
                let guard = if effect == Effect::Branch { (Row::TRUE.index, 0) } else { guard };
                let step = Step::Check(Check::Defined { origins, guard, effect }.into());
                before.push(Instruction { step, guard: (taint.lanes, 0), place });
            }
            let source = effects.undefined.clone().filter(|_| sources.len() < Origin::MOST_SOURCES);
            let number = source.is_some().then_some(sources.len());
            sources.extend(source.map(|source| (source, place)));
            for (row, &output) in
                effects.writes.iter().filter_map(|row| Some((*row, taints.get(row)?)))
            {
                let input = |(index, row): (usize, &Row)| {
                    let cancelled_by = canceller(syntax.opcode, operands, index);
                    let cancelled_by =
                        cancelled_by.map(|(row, value)| (row, value, taints.get(&row).copied()));
                    Some(Input { taint: *taints.get(row)?, cancelled_by })
                };
                let step = match (&mut instruction.step, number) {
                    (Step::Exchange(exchange), Some(number)) if row == exchange.result => {
                        exchange.taints =
                            Some((number, taints.get(&exchange.value.0).copied(), output));
                        continue;
                    }
                    (Step::Compute(_), Some(number)) => start(number, output),
                    (Step::Compute(_), None) => {
                        let used_at = place.filter(|&it| !effects.repacks && !is_declaration(it));
                        let inputs = operands.iter().enumerate().filter_map(input).collect();
                        propagation(inputs, output, used_at.and_then(|it| it.try_into().ok()))
                    }
                    _ => propagation(Vec::new(), output, None),
                };
                before.push(Instruction { step, guard, place });
            }
        }
        all.push(before);
    }
    (all, sources)
}
