//! A kernel that is ready to be launched.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crate::coverage::Traced;
use crate::module::{Decoding, Module, Symbol};
use crate::program::{Fixed, Program};
use crate::registers::Row;
use crate::{Location, lower};

/// A decoded kernel.
pub struct Kernel {
    pub(crate) program: Program,
    /// Where each parameter lies in the block of arguments.
    pub parameters: Vec<Range<usize>>,
    /// Whether any of those is a struct.
    pub takes_structs: bool,
    /// The limit from `__launch_bounds__`.
    pub most_threads: Option<u64>,
    /// The bytes of static shared memory.
    pub shared_size: u64,
    /// The bytes of local memory for each thread.
    pub local_size: u64,
    /// The PTX target, such as 75 for `compute_75`.
    pub target: u32,
}

impl Kernel {
    /// Its parameters that point to structs, each with the struct's size, as far as the PTX has markers for them.
    pub fn pointees(&self) -> &[(usize, u64)] {
        &self.program.pointees
    }

    /// Roughly how many registers a thread needs. Only ptxas knows the true count.
    pub fn register_estimate(&self) -> u32 {
        self.program.functions.iter().map(|function| function.pressure).sum()
    }

    /// Whether its code has this address as a constant, as it does that of each variable which it names.
    pub fn names_address(&self, address: u64) -> bool {
        let mut all = self.program.functions.iter().flat_map(|function| &function.fixed);
        all.any(|&(_, value)| value == Fixed::Constant(address))
    }

    /// Whether `cuport-build` has compiled it from Rust.
    pub fn is_rust(&self) -> bool {
        self.program.is_rust
    }
}

impl Module {
    /// Decodes the kernel `name`.
    ///
    /// An instruction that cannot be decoded is no error here. It is reported only if a thread
    /// reaches it.
    pub fn kernel(&self, name: &str, decoding: Decoding) -> Option<Kernel> {
        let Symbol::Function(u, f) = self.find(name, 0)? else { return None };
        let signature = Some(&self.units[u].functions[f]).filter(|it| it.is_kernel)?;
        let parameters = &signature.parameters;
        let program = lower::program(self, (u, f), decoding);
        Some(Kernel {
            parameters: lower::pack(parameters)
                .into_iter()
                .map(|range| range.start as usize..range.end as usize)
                .collect(),
            takes_structs: parameters.iter().any(|it| it.size > it.ty.bytes().into()),
            most_threads: signature.most_threads(),
            shared_size: program.shared.iter().map(|&(_, size)| u64::from(size)).sum(),
            local_size: program.functions[0].frame[0].into(),
            target: self.units[u].target,
            program,
        })
    }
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
