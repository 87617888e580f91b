//! Infers the purpose of each memory access from the code around it: whether it polls a flag, takes
//! a lock, or moves data.
//!
//! The answers go into the access's `Semantics`. The race checks use them to tell deliberate
//! signalling between threads from a bug.

use std::collections::{HashMap, HashSet};

use cuport_syntax::ptx::Space;

use super::flow::Effects;
use crate::program::{Action, Fixed, Function, Instruction, Step, Transfer};
use crate::registers::{Bank, Row};

/// A function's instructions in source order, with the rows that each reads and writes.
struct Code<'c> {
    instructions: &'c [Option<Instruction>],
    effects: &'c [Effects],
    /// The instructions that write each row.
    writers: HashMap<Row, Vec<usize>>,
}

fn transfer(instruction: &Option<Instruction>) -> Option<&Transfer> {
    match &instruction.as_ref()?.step {
        Step::Access(transfer) => Some(transfer),
        _ => None,
    }
}

impl Code<'_> {
    fn transfers(&self) -> impl Iterator<Item = (usize, &Transfer)> {
        self.instructions
            .iter()
            .enumerate()
            .filter_map(|(index, found)| Some((index, transfer(found)?)))
    }

    fn is_computed(&self, writer: usize) -> bool {
        matches!(self.instructions[writer], Some(Instruction { step: Step::Compute(_), .. }))
    }

    /// `rows`, and every row that they depend on through instructions that `follows` accepts.
    fn sources(&self, mut rows: Vec<Row>, follows: impl Fn(usize) -> bool) -> HashSet<Row> {
        let mut found = HashSet::new();
        while let Some(row) = rows.pop() {
            if found.insert(row) {
                let writers =
                    self.writers.get(&row).into_iter().flatten().filter(|&&writer| follows(writer));
                rows.extend(writers.flat_map(|&writer| &self.effects[writer].reads));
            }
        }
        found
    }

    /// The rows whose values can end up in memory, or decide where a value goes.
    fn data(&self) -> HashSet<Row> {
        let stored = self.transfers().flat_map(|(_, transfer)| match &transfer.action {
            Action::Store => [&transfer.data[..], &[transfer.base]].concat(),
            // The operand of an atomic such as `min` does not count as data. Algorithms repeat such
            // updates until nothing changes, so a later round makes up for a stale value.
            Action::Atomic(atomic) if atomic.is_idempotent => Vec::new(),
            Action::Atomic(atomic) => [&atomic.operands[..], &[transfer.base]].concat(),
            Action::Load => Vec::new(),
        });
        self.sources(stored.collect(), |_| true)
    }

    /// The rows that can differ between the threads of a launch.
    fn varying(&self, fixed: &HashMap<Row, Fixed>) -> HashSet<Row> {
        let mut readers: HashMap<Row, Vec<&Effects>> = HashMap::new();
        for effects in self.effects {
            effects.reads.iter().for_each(|&row| readers.entry(row).or_default().push(effects));
        }
        let is_own = |value: Fixed| {
            !matches!(
                value,
                Fixed::Constant(_)
                    | Fixed::Parameter { .. }
                    | Fixed::BlockSize(_)
                    | Fixed::GridSize(_)
            )
        };
        let own = fixed.iter().filter(|(_, value)| is_own(**value)).map(|(&row, _)| row);
        let unknown = self
            .writers
            .iter()
            .filter(|(_, all)| !matches!(all[..], [only] if self.is_computed(only)));
        let mut rows = Vec::from_iter(own.chain(unknown.map(|(&row, _)| row)));
        let mut found = HashSet::new();
        while let Some(row) = rows.pop() {
            if found.insert(row) {
                rows.extend(
                    readers.get(&row).into_iter().flatten().flat_map(|reader| &reader.writes),
                );
            }
        }
        found
    }

    /// The instructions that may run after this one.
    fn successors(&self, index: usize) -> Vec<usize> {
        let Some(instruction) = &self.instructions[index] else { return vec![index + 1] };
        let targets = match &instruction.step {
            Step::Branch { target, .. } => vec![*target as usize],
            Step::Switch { targets, .. } => targets.iter().map(|&it| it as usize).collect(),
            Step::Return | Step::Exit | Step::Trap => Vec::new(),
            _ => vec![index + 1],
        };
        targets.into_iter().chain(instruction.is_guarded().then_some(index + 1)).collect()
    }

    /// Whether some path leads from the instruction `index` back to it, and leaves `address` as it is. The
    /// compiler often computes the same address again, so only what that starts from counts.
    fn repeats_in_place(&self, index: usize, address: Row) -> bool {
        let is_derived = |writer: usize| {
            self.is_computed(writer)
                && self.effects[writer].writes.iter().all(|row| self.writers[row].len() == 1)
        };
        let rows = self.sources(vec![address], is_derived);
        let writers = rows.iter().filter_map(|row| self.writers.get(row)).flatten().copied();
        let mut closed: HashSet<usize> = writers.filter(|&writer| !is_derived(writer)).collect();
        let mut pending = if closed.contains(&index) { Vec::new() } else { self.successors(index) };
        while let Some(next) = pending.pop() {
            if next == index {
                return true;
            } else if next < self.instructions.len() && closed.insert(next) {
                pending.extend(self.successors(next));
            }
        }
        false
    }

    /// The indices of the reads that poll. Such a read is volatile, uncached or atomic, influences a branch,
    /// and is repeated by a loop at one address, to which that loop does not store.
    fn polls(&self) -> HashSet<usize> {
        let loops: Vec<(usize, usize)> = (self.instructions.iter().enumerate())
            .filter_map(|(end, found)| match found.as_ref()?.step {
                Step::Branch { target, .. } if target as usize <= end => {
                    Some((target as usize, end))
                }
                _ => None,
            })
            .collect();
        let candidates = self.transfers().filter(|(_, found)| {
            found.semantics.steers
                && (found.semantics.volatile
                    || found.semantics.skips_cache
                    || found.semantics.scope.is_some())
        });
        let candidates: Vec<(usize, &Transfer)> = candidates.collect();
        let is_waited_for = |&&(index, read): &&(usize, &Transfer)| {
            let around = loops.iter().filter(|(start, end)| (*start..*end).contains(&index));
            around.min_by_key(|(start, end)| end - start).is_some_and(|&(start, end)| {
                let overwrites = |found: &Transfer| {
                    matches!(found.action, Action::Store)
                        && (found.base, found.offset) == (read.base, read.offset)
                };
                self.repeats_in_place(index, read.base)
                    && !self.instructions[start..end].iter().filter_map(transfer).any(overwrites)
            })
        };
        // The compiler may have peeled the first iteration off the loop, so the same read of the
        // same address counts as polling outside the loop too.
        let key = |read: &Transfer| (read.base, read.offset, read.operation() as u8);
        let polled: HashSet<(Row, u64, u8)> =
            candidates.iter().filter(is_waited_for).map(|(_, read)| key(read)).collect();
        candidates
            .iter()
            .filter(|(_, read)| polled.contains(&key(read)))
            .map(|&(index, _)| index)
            .collect()
    }

    /// Fills in the function's `targets` and `stores_anywhere`, by tracing the addresses of its
    /// stores to global memory back to the pointers that they start from.
    fn find_targets(&self, fixed: &HashMap<Row, Fixed>, function: &mut Function) {
        let stores = self.transfers().map(|(_, transfer)| transfer).filter(|transfer| {
            matches!(transfer.space, Space::Global | Space::Generic)
                && !matches!(transfer.action, Action::Load)
        });
        let rows = self
            .sources(stores.map(|store| store.base).collect(), |writer| self.is_computed(writer));
        for row in rows.into_iter().filter(|row| row.bank == Bank::Wide) {
            function.targets.extend(fixed.get(&row));
            function.stores_anywhere |= self
                .writers
                .get(&row)
                .into_iter()
                .flatten()
                .any(|&writer| !self.is_computed(writer));
        }
    }
}

/// Fills in the rest of each access's `Semantics`. It must run after `flow::analyse`, which sets
/// `steers`.
pub(super) fn analyse(
    instructions: &mut [Option<Instruction>],
    effects: &[Effects],
    function: &mut Function,
) {
    let mut writers: HashMap<Row, Vec<usize>> = HashMap::new();
    for (index, effects) in
        effects.iter().enumerate().filter(|&(index, _)| instructions[index].is_some())
    {
        effects.writes.iter().for_each(|&row| writers.entry(row).or_default().push(index));
    }
    let code = Code { instructions, effects, writers };
    let fixed: HashMap<Row, Fixed> = function.fixed.iter().copied().collect();
    code.find_targets(&fixed, function);
    let (data, varying, polls) = (code.data(), code.varying(&fixed), code.polls());
    let read: HashSet<Row> = effects.iter().flat_map(|effects| &effects.reads).copied().collect();

    for (index, instruction) in instructions.iter_mut().enumerate() {
        if let Some(Instruction { step: Step::Texture(lookup), .. }) = instruction {
            lookup.is_data = lookup.data.iter().any(|row| data.contains(row));
        }
        let Some(Instruction { step: Step::Access(transfer), .. }) = instruction else { continue };
        let Transfer { action, data: rows, semantics, .. } = &mut **transfer;
        if matches!(action, Action::Store) {
            semantics.is_uniform = !rows.iter().any(|row| varying.contains(row));
            continue;
        }
        semantics.is_used = rows.iter().any(|row| read.contains(row));
        semantics.is_data = rows.iter().any(|row| data.contains(row));
        semantics.polls = polls.contains(&index);
        semantics.volatile |= semantics.polls && semantics.skips_cache;
        if let Action::Atomic(atomic) = action {
            let is_constant = |row: &Row| matches!(fixed.get(row), Some(Fixed::Constant(_)));
            semantics.locks =
                semantics.compares && semantics.steers && atomic.operands.iter().all(is_constant);
        }
    }
}
