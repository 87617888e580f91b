//! Runs one block, each instruction for all its warps. As within a warp, the threads at the lowest address
//! run first, so those that a branch has split meet again.

use std::sync::atomic::Ordering::Relaxed;

use super::global::Global;
use super::pattern::Pattern;
use super::shared::SharedArray;
use super::threads::Threads;
use super::{Attempt, DOUBT, Doubt, ensure};
use crate::program::{Check, Step};
use crate::registers::{ALL, LANES, Registers};
use crate::run::{call, coordinates};
use crate::vectors::vectorised;

/// A block that goes round its loops more often than this may be waiting, or may never end.
const MOST_ROUNDS: u32 = 1 << 18;

pub(super) struct Block<'a, 'r> {
    pub(super) attempt: &'r Attempt<'a>,
    pub(super) warps: Vec<Registers>,
    /// The two parts of each warp's frame.
    pub(super) locals: Vec<[Vec<u8>; 2]>,
    pub(super) arrays: Vec<SharedArray>,
    pub(super) global: Global<'a, 'r>,
    /// For each accessor, the pattern that it had last.
    pub(super) patterns: Vec<Pattern>,
    /// For each instruction, whether it is a check that is known to pass in every thread and block.
    is_settled: Vec<bool>,
    all: Threads,
    /// The threads that are not running, by their addresses. The lowest is the last.
    parked: Vec<(u32, Threads)>,
    /// Whether the registers are still those of a new block.
    is_new: bool,
}

impl<'a, 'r> Block<'a, 'r> {
    pub(super) fn new(attempt: &'r Attempt<'a>) -> Self {
        let Attempt { program, launch, needs, .. } = attempt;
        let (kernel, count) = (&program.functions[0], launch.threads().div_ceil(LANES));
        let sizes =
            [launch.dynamic_shared].into_iter().chain(program.shared[1..].iter().map(|it| it.1));
        Self {
            attempt,
            warps: (0..count).map(|_| Registers::new(kernel.rows)).collect(),
            locals: vec![kernel.frame.map(|size| vec![0; LANES * size as usize]); count],
            arrays: sizes
                .enumerate()
                .map(|(index, size)| SharedArray::new(index, size as usize, *needs))
                .collect(),
            global: Global::new(attempt),
            patterns: program.accessors.iter().map(|_| Pattern::default()).collect(),
            is_settled: vec![false; kernel.code.len()],
            all: Threads::first(launch.threads()),
            parked: Vec::new(),
            is_new: true,
        }
    }

    /// Clears what earlier blocks have left, at the same points as the other path does.
    pub(super) fn scrub(&mut self) {
        let kernel = &self.attempt.program.functions[0];
        let memories =
            self.arrays.iter_mut().map(|it| &mut it.bytes).chain(self.locals.iter_mut().flatten());
        memories.filter(|it| !it.is_empty()).for_each(|it| it.fill(0));
        for registers in &mut self.warps {
            vectorised!({
                kernel.variable.iter().for_each(|&row| registers.fill(row, ALL, |_| 0))
            });
        }
    }

    #[inline(always)]
    fn check(&mut self, pc: usize, check: &Check, active: &Threads) -> Result<(), Doubt> {
        let (kernel, warps) = (&self.attempt.program.functions[0], &self.warps);
        let passes = |threads: &Threads| {
            vectorised!({
                for (warp, mask) in threads.each() {
                    check.passes(kernel, &warps[warp], mask).then_some(())?;
                }
                Some(())
            })
        };
        self.is_settled[pc] = matches!(*check, Check::Index(row, _) if kernel.is_lasting(row))
            && passes(&self.all).is_some();
        passes(active).ok_or(DOUBT)
    }

    #[inline(always)]
    fn park(&mut self, pc: u32, threads: &Threads) {
        let place = self.parked.iter().rposition(|it| it.0 >= pc);
        match place.map(|at| &mut self.parked[at]) {
            _ if threads.is_empty() => {}
            Some((own, others)) if *own == pc => others.add(threads),
            _ => self.parked.insert(place.map_or(0, |at| at + 1), (pc, threads.clone())),
        }
    }

    /// Runs the block with the linear index `number`.
    pub(super) fn run(&mut self, number: u64) -> Result<(), Doubt> {
        let Attempt { program, launch, .. } = self.attempt;
        let index = coordinates(program.schedule.place(number, launch.blocks()), launch.grid);
        let running = &mut self.global.running;
        (running.block, running.phase) = (number, running.phase + 1);
        running.count = 0;
        self.arrays.iter_mut().for_each(|it| it.forget());
        vectorised!({
            for (warp, registers) in self.warps.iter_mut().enumerate() {
                call::prepare(
                    registers,
                    &program.functions[0],
                    launch,
                    (index, warp, 0),
                    self.is_new,
                );
            }
            self.is_new = false;
            self.follow()?;
            self.global.ensure_room()
        })
    }

    #[inline(always)]
    fn follow(&mut self) -> Result<(), Doubt> {
        let (mut pc, mut running, mut live, mut rounds) =
            (0, self.all.clone(), self.all.clone(), 0);
        // The threads that wait at a barrier, and its address.
        let (mut waiting, mut barrier) = (Threads::default(), 0);
        loop {
            let instruction = &self.attempt.program.functions[0].code[pc as usize];
            let split =
                instruction.is_guarded().then(|| running.split(&self.warps, instruction.guard));
            let active = split.as_ref().map_or(&running, |[chosen, _]| chosen);
            let from = pc;
            pc += 1;
            match &instruction.step {
                Step::Sequence(sequence) => {
                    sequence.run(&mut self.warps[active.warps()], &active.masks[active.warps()])
                }
                &Step::Branch { target, otherwise } => {
                    pc = target;
                    match &split {
                        Some([taken, _]) if taken.is_empty() => pc = otherwise,
                        Some([taken, rest]) if !rest.is_empty() => {
                            let mut ways = [(target, taken), (otherwise, rest)];
                            ways.swap(0, usize::from(otherwise < target));
                            self.park(ways[1].0, ways[1].1);
                            (pc, running) = (ways[0].0, ways[0].1.clone());
                        }
                        _ => {}
                    }
                    rounds += u32::from(pc <= from);
                    if pc <= from && rounds % 1024 == 0 {
                        ensure(rounds < MOST_ROUNDS && !self.attempt.is_over.load(Relaxed))?;
                        self.global.ensure_room()?;
                    }
                    if let Some((lowest, others)) = self.parked.pop_if(|it| it.0 <= pc) {
                        if lowest < pc {
                            self.park(pc, &running);
                            (pc, running) = (lowest, others);
                        } else {
                            running.add(&others);
                        }
                    }
                }
                _ if active.is_empty() => {}
                Step::Access(transfer) => self.access(transfer, active)?,
                Step::Check(_) if self.is_settled[from as usize] => {}
                Step::Check(check) => self.check(from as usize, check, active)?,
                Step::Compute(compute) => {
                    compute.run_all(&mut self.warps[active.warps()], &active.masks[active.warps()])
                }
                Step::Barrier(own) => {
                    ensure(
                        own.is_simple && split.is_none() && (waiting.is_empty() || barrier == from),
                    )?;
                    barrier = from;
                    waiting.add(&std::mem::take(&mut running));
                }
                Step::Return | Step::Exit => {
                    live.remove(active);
                    running = split.map(|[_, rest]| rest).unwrap_or_default();
                }
                step => self.among_lanes(step, active, &live)?,
            }
            if running.is_empty() {
                (pc, running) = match self.parked.pop() {
                    Some(next) => next,
                    None if waiting.is_empty() => return Ok(()),
                    None => {
                        self.global.running.phase += 1;
                        (barrier + 1, std::mem::take(&mut waiting))
                    }
                };
            }
        }
    }

    /// Carries out a step in which a warp's lanes take part together. Any other is left to the reference.
    #[inline(never)]
    fn among_lanes(&mut self, step: &Step, active: &Threads, live: &Threads) -> Result<(), Doubt> {
        for (warp, mask) in active.each() {
            ensure(mask == live.masks[warp])?;
            match step {
                Step::Exchange(exchange) => exchange.among_all(&mut self.warps[warp], mask, |_| {}),
                &Step::ActiveMask(row) => self.warps[warp].fill(row, mask, |_| mask.into()),
                _ => return Err(DOUBT),
            }
        }
        Ok(())
    }
}
