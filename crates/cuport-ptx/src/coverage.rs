//! Which parts of a kernel its launches have reached.
//!
//! A probe is a flag that the code sets as it runs. There is one for each basic block, one for each
//! outcome of a predicate, a selection, a minimum or a maximum, and one for each comparison whose
//! operands are equal.
//!
//! A compiler often computes both arms of an `if` and selects one. So an instruction counts as
//! reached only if it ran and its value was used: by a store, a branch, or an arm that was selected.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::Location;
use crate::registers::Row;

#[derive(Default)]
pub(crate) struct Coverage {
    pub(crate) probes: Vec<Arc<AtomicBool>>,
    /// The instructions of each function.
    pub(crate) functions: Vec<Vec<Traced>>,
    /// The numbers that the code compares values with.
    pub(crate) thresholds: Vec<f64>,
}

/// An instruction, as far as coverage needs it.
pub(crate) struct Traced {
    /// The probe that is set if the instruction runs.
    pub(crate) probe: usize,
    /// Its source line, and those of the calls that it was inlined into.
    pub(crate) lines: Vec<Location>,
    /// Each row that it reads, with the probe that is set if it uses that row's value.
    pub(crate) reads: Vec<(Row, usize)>,
    /// The rows that it writes, if that is all that it does.
    pub(crate) results: Option<Vec<Row>>,
}
