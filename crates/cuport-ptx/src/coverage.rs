//! Which parts of a kernel its launches have reached.
//!
//! A probe is a flag that the code sets as it runs. There is one for each basic block, one for each
//! outcome of a predicate, a selection, a minimum or a maximum, and one for each comparison whose
//! operands are equal.
//!
//! A compiler often computes both arms of an `if` and selects one. So an instruction counts as
//! reached only if it ran and its value was used: by a store, a branch, or an arm that was selected.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::registers::Row;
use crate::{Kernel, Location};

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

impl Kernel {
    /// For each probe, whether a launch has set it since the last call. It is empty unless the
    /// kernel was decoded with `has_probes`.
    pub fn take_probes(&self) -> Vec<bool> {
        self.program.coverage.probes.iter().map(|probe| probe.swap(false, Relaxed)).collect()
    }

    /// The numbers that the kernel compares values with, if it was decoded with `has_probes`.
    pub fn thresholds(&self) -> &[f64] {
        &self.program.coverage.thresholds
    }

    /// The source lines that have code, none of which is reached according to `probes`. With them
    /// come the lines whose selections have all taken only one arm, unless the other arm has a line
    /// of its own. The compiler often gives an arm the line of its `if`.
    pub fn unreached(&self, probes: &[bool]) -> Vec<Location> {
        let (mut all, mut reached) = (BTreeSet::new(), BTreeSet::new());
        let mut one_armed = BTreeMap::<&Location, Vec<&Location>>::new();
        let mut two_armed = BTreeSet::new();
        for code in &self.program.coverage.functions {
            all.extend(code.iter().flat_map(|traced| &traced.lines));
            let (mut writers, mut pending) = (HashMap::<Row, Vec<&Traced>>::new(), Vec::new());
            for traced in code.iter().filter(|traced| probes.get(traced.probe) == Some(&true)) {
                match &traced.results {
                    Some(rows) => {
                        rows.iter().for_each(|&row| writers.entry(row).or_default().push(traced))
                    }
                    None => pending.push(traced),
                }
            }
            let mut used = HashSet::new();
            while let Some(traced) = pending.pop() {
                reached.extend(&traced.lines);
                let mut arms = traced.reads.iter().filter(|read| read.1 != traced.probe).peekable();
                if let Some(line) = traced.lines.first().filter(|_| arms.peek().is_some()) {
                    match arms.find(|read| !probes[read.1]) {
                        Some((row, _)) => {
                            let sources = writers.get(row).into_iter().flatten();
                            one_armed
                                .entry(line)
                                .or_default()
                                .extend(sources.flat_map(|it| &it.lines))
                        }
                        None => _ = two_armed.insert(line),
                    }
                }
                for &(row, probe) in &traced.reads {
                    if probes[probe] && used.insert(row) {
                        pending.extend(writers.get(&row).into_iter().flatten());
                    }
                }
            }
        }
        one_armed.retain(|line, arm| {
            !two_armed.contains(line) && arm.iter().all(|it| reached.contains(it))
        });
        all.retain(|line| !reached.contains(line) || one_armed.contains_key(line));
        all.into_iter().cloned().collect()
    }
}
