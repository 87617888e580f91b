//! Data-flow analysis of one function, which ignores the order of its instructions.
//!
//! It finds the rows that steer, which are those that can influence a branch; how addresses are
//! computed; and whether each loaded value is computed with, only copied, or never used.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use cuport_syntax::ptx::Space;

use crate::Undefined;
use crate::program::{Action, Function, Instruction, Step, Use};
use crate::registers::Row;

/// The rows that one instruction reads and writes, and how, as noted while it is decoded.
#[derive(Default)]
pub(super) struct Effects {
    /// The guard, if there is one, and then the operands.
    pub(super) reads: Vec<Row>,
    pub(super) writes: Vec<Row>,
    /// Whether it only moves bits from one row to another, as `mov` does, without computing with
    /// them.
    pub(super) repacks: bool,
    /// `summands` says which of the source operands it adds up. `stride` is the constant that it
    /// multiplies by, if any.
    pub(super) summands: Range<usize>,
    pub(super) stride: Option<u64>,
    /// Why its first result may be undefined.
    pub(super) undefined: Option<Undefined>,
}

/// Fills in the function's `steering` and `derivations`, and notes in each load or atomic operation
/// how its values are used.
pub(super) fn analyse(
    code: &mut [Option<Instruction>],
    effects: &[Effects],
    function: &mut Function,
) {
    let mut writers: HashMap<Row, Vec<&Effects>> = HashMap::new();
    let (mut steering, mut copied, mut computed) = (Vec::new(), Vec::new(), Vec::new());
    // The rows that anything reads but a store to shared memory, as its one value.
    let mut escaping = HashSet::new();
    for (instruction, effects) in code.iter().zip(effects) {
        let Some(instruction) = instruction else { continue };
        match &instruction.step {
            Step::Access(store)
                if matches!(
                    (&store.action, store.space, store.data.len()),
                    (Action::Store, Space::Shared, 1)
                ) =>
            {
                escaping.insert(store.base);
            }
            _ => escaping.extend(&effects.reads),
        }
        effects.writes.iter().for_each(|&row| writers.entry(row).or_default().push(effects));
        match &instruction.step {
            Step::Access(transfer) if matches!(transfer.action, Action::Store) => {
                copied.extend(&transfer.data);
                computed.push(transfer.base);
                // A value that is stored in the frame may be loaded again and decide a branch, here
                // or in another function, so it is assumed to steer.
                if matches!(transfer.space, Space::Local | Space::Param)
                    || (transfer.space == Space::Generic && function.frame[0] > 0)
                {
                    steering.extend(&effects.reads);
                }
            }
            Step::Check(_) => {}
            Step::Compute(_) | Step::Exchange(_) if effects.repacks => {}
            Step::Compute(_) | Step::Exchange(_) | Step::Access(_) | Step::Texture(_) => {
                computed.extend(&effects.reads)
            }
            _ => {
                steering.extend(&effects.reads);
                computed.extend(&effects.reads);
            }
        }
        let summands = effects
            .reads
            .iter()
            .skip(instruction.is_guarded().into())
            .take(effects.summands.end)
            .skip(effects.summands.start);
        if let [row] = effects.writes[..]
            && (!effects.summands.is_empty() || effects.stride.is_some())
        {
            let derivation = function.derivations.entry(row).or_default();
            derivation.sources.extend(summands);
            derivation.stride = derivation.stride.or(effects.stride);
        }
    }

    let sources = |mut pending: Vec<Row>, only_repacked: bool| {
        let mut found = HashSet::new();
        while let Some(row) = pending.pop() {
            if found.insert(row) {
                let followed = writers
                    .get(&row)
                    .into_iter()
                    .flatten()
                    .filter(|writer| writer.repacks || !only_repacked);
                pending.extend(followed.flat_map(|writer| &writer.reads));
            }
        }
        found
    };
    let (steering, copied, computed) =
        (sources(steering, false), sources(copied, true), sources(computed, true));
    for instruction in code.iter_mut().flatten() {
        match &mut instruction.step {
            Step::Access(transfer) if !matches!(transfer.action, Action::Store) => {
                transfer.semantics.steers = transfer.data.iter().any(|row| steering.contains(row));
                transfer.is_forwarded = matches!(
                    (&transfer.action, transfer.space, &transfer.data[..]),
                    (Action::Load, Space::Shared, [row]) if !escaping.contains(row) && writers.get(row).is_some_and(|all| all.len() == 1)
                );
                transfer.is_plain &= !(transfer.semantics.steers || transfer.is_forwarded);
                let usage = |row: &Row| match transfer.action {
                    Action::Atomic(_) if !transfer.semantics.swaps => Use::Computed,
                    _ if computed.contains(row) => Use::Computed,
                    _ if copied.contains(row) => Use::Copied,
                    _ => Use::Never,
                };
                transfer.uses = transfer.data.iter().map(usage).collect();
            }
            _ => {}
        }
    }
    function.steering = steering.into_iter().filter(|row| writers.contains_key(row)).collect();
    function.steering.sort_by_key(|row| (row.bank as usize, row.index));
}
