//! Moves the computations whose results are the same in every block out of a function's code.
//!
//! Kernels compute a lot from `threadIdx` and their parameters alone, such as addresses in shared
//! memory and the conditions in a reduction. A warp's frame is reused for one block after another,
//! so these values need to be computed only once, when the frame is made.

use std::collections::{HashMap, HashSet};

use super::flow::Effects;
use crate::program::{Function, Instruction, Step};
use crate::registers::Row;

/// Moves the invariant steps from `code` to the function's `prelude`.
pub(super) fn hoist(
    code: &mut [Option<Instruction>],
    effects: &[Effects],
    function: &mut Function,
) {
    let mut writers: HashMap<Row, usize> = HashMap::new();
    for &row in effects.iter().flat_map(|effects| &effects.writes) {
        *writers.entry(row).or_default() += 1;
    }
    let fixed =
        function.fixed.iter().filter(|(row, value)| value.lasts() && !writers.contains_key(row));
    let mut lasting: HashSet<Row> = fixed.map(|&(row, _)| row).collect();
    for (place, Effects { reads, writes, .. }) in code.iter_mut().zip(effects) {
        let is_invariant = |instruction: &mut Instruction| {
            matches!(instruction.step, Step::Compute(_))
                && !instruction.is_guarded()
                && reads.iter().all(|row| lasting.contains(row))
                && writes.iter().all(|row| writers[row] == 1)
        };
        if let Some(Instruction { step: Step::Compute(step), .. }) = place.take_if(is_invariant) {
            function.prelude.push(step);
            lasting.extend(writes);
        }
    }
    function.lasting = function.rows.map(|count| vec![false; count as usize]);
    lasting.iter().for_each(|row| function.lasting[row.bank as usize][row.index as usize] = true);
    function.variable.retain(|row| !lasting.contains(row));
}
