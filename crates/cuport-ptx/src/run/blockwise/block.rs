//! Runs one block, each instruction for all its warps. As within a warp, the threads at the lowest address
//! run first, so those that a branch has split meet again.

use std::sync::atomic::Ordering::Relaxed;

use super::forms::Forms;
use super::global::Global;
use super::pattern::Pattern;
use super::shared::SharedArray;
use super::threads::Threads;
use super::{Attempt, DOUBT, Doubt, ensure};
use crate::program::{Check, Step};
use crate::registers::{ALL, Bank, LANES, Registers, Row};
use crate::run::{call, coordinates};
use crate::vectors::vectorised;

/// A block that goes round its loops more often than this may be waiting, or may never end.
const MOST_ROUNDS: u32 = 1 << 18;

/// For each instruction, how its guard divides all threads, if it does so in the same way in every block.
type Splits = Vec<Option<Box<[Threads; 2]>>>;

pub(super) struct Block<'a, 'r> {
    pub(super) attempt: &'r Attempt<'a>,
    pub(super) warps: Vec<Registers>,
    pub(super) forms: Forms,
    /// The two parts of each warp's frame.
    pub(super) locals: Vec<[Vec<u8>; 2]>,
    pub(super) arrays: Vec<SharedArray>,
    pub(super) global: Global<'a, 'r>,
    /// For each accessor, the pattern that it had last.
    pub(super) patterns: Vec<Pattern>,
    /// For each instruction, whether it is a check that is known to pass in every thread and block.
    is_settled: Vec<bool>,
    splits: Splits,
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
            forms: Forms::new(kernel, launch.block, count),
            locals: vec![kernel.frame.map(|size| vec![0; LANES * size as usize]); count],
            arrays: sizes
                .enumerate()
                .map(|(index, size)| SharedArray::new(index, size as usize, *needs))
                .collect(),
            global: Global::new(attempt),
            patterns: program.accessors.iter().map(|_| Pattern::default()).collect(),
            is_settled: vec![false; kernel.code.len()],
            splits: vec![None; kernel.code.len()],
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
        self.forms.forget(&kernel.variable);
        for registers in &mut self.warps {
            vectorised!({
                kernel.variable.iter().for_each(|&row| registers.fill(row, ALL, |_| 0))
            });
        }
    }

    #[inline(always)]
    fn check(&mut self, pc: usize, check: &Check, active: &Threads) -> Result<(), Doubt> {
        if let Check::Index(row, ref array) = *check {
            if self.forms.is_below(row, array.length) {
                self.is_settled[pc] = self.attempt.program.functions[0].is_lasting(row);
                return Ok(());
            }
            self.forms.fill(row, &mut self.warps);
        }
        let (kernel, warps) = (&self.attempt.program.functions[0], &self.warps);
        let passes = |threads: &Threads| {
            vectorised!({
                for (warp, mask) in threads.each() {
                    (check.failing(kernel, &warps[warp], mask) == 0).then_some(())?;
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
        let (place, count) = (self.parked.iter().rposition(|it| it.0 >= pc), self.parked.len());
        match place.map(|at| &mut self.parked[at]) {
            _ if threads.is_empty() => {}
            Some((own, others)) if *own == pc => others.add(threads),
            _ if place.map_or(0, |at| at + 1) == count => self.parked.push((pc, threads.clone())),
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
        let kernel = &program.functions[0];
        if std::mem::take(&mut self.is_new) {
            for (warp, registers) in self.warps.iter_mut().enumerate() {
                call::prepare(registers, kernel, launch, (index, warp, 0), true);
            }
            self.forms.start(kernel, &self.warps[0]);
        }
        self.warps.iter_mut().for_each(|it| it.nans.restart());
        self.forms.move_to(index, kernel, &mut self.warps);
        vectorised!({
            let mut splits = std::mem::take(&mut self.splits);
            self.follow(&mut splits)?;
            self.splits = splits;
            if number.is_multiple_of(16) { self.global.ensure_room() } else { Ok(()) }
        })
    }

    #[inline(always)]
    fn follow(&mut self, lasting: &mut Splits) -> Result<(), Doubt> {
        let (mut pc, mut running, mut live, mut rounds) =
            (0, self.all.clone(), self.all.clone(), 0);
        // The threads that wait at a barrier, and its address.
        let (mut waiting, mut barrier) = (Threads::default(), 0);
        let (kernel, mut sides) = (&self.attempt.program.functions[0], [Threads::NONE; 2]);
        loop {
            let instruction = &kernel.code[pc as usize];
            let from = pc;
            pc += 1;
            let split = match &lasting[from as usize] {
                _ if !instruction.is_guarded() => None,
                Some(known) if running.equals(&self.all) => Some(&**known),
                _ => match running.agree(&self.warps, instruction.guard) {
                    Some(true) => None,
                    Some(false) if !matches!(instruction.step, Step::Branch { .. }) => continue,
                    Some(false) => Some(&[Threads::NONE; 2]),
                    None => {
                        running.split(&self.warps, instruction.guard, &mut sides);
                        let guard = Row { bank: Bank::Predicate, index: instruction.guard.0 };
                        if kernel.is_lasting(guard) && running.equals(&self.all) {
                            lasting[from as usize] = Some(Box::new(sides.clone()));
                        }
                        Some(&sides)
                    }
                },
            };
            let active = split.map_or(&running, |[chosen, _]| chosen);
            match &instruction.step {
                Step::Sequence(sequence) if sequence.has_shortcuts => self.forms.run(
                    &sequence.steps,
                    &mut self.warps,
                    active,
                    active.equals(&self.all),
                ),
                Step::Sequence(sequence) => {
                    sequence.run(&mut self.warps[active.warps()], &active.masks[active.warps()])
                }
                &Step::Branch { target, otherwise } => {
                    pc = target;
                    match split {
                        Some([taken, _]) if taken.is_empty() => pc = otherwise,
                        Some([taken, rest]) => {
                            let (first, later) =
                                if otherwise < target { (rest, taken) } else { (taken, rest) };
                            self.park(target.max(otherwise), later);
                            pc = target.min(otherwise);
                            running.clone_from(first);
                        }
                        None => {}
                    }
                    rounds += u32::from(pc <= from);
                    if pc <= from && rounds % 1024 == 0 {
                        ensure(rounds < MOST_ROUNDS && !self.attempt.is_over.load(Relaxed))?;
                        self.global.ensure_room()?;
                    }
                    match self.parked.last() {
                        Some((lowest, others)) if *lowest == pc => {
                            running.add(others);
                            self.parked.truncate(self.parked.len() - 1);
                        }
                        Some((lowest, _)) if *lowest < pc => {
                            self.park(pc, &running);
                            running = Threads::NONE;
                        }
                        _ => {}
                    }
                }
                Step::Access(transfer) => self.access(transfer, active)?,
                Step::Check(_) if self.is_settled[from as usize] => {}
                Step::Check(check) => self.check(from as usize, check, active)?,
                Step::Compute(compute) => {
                    compute.run_all(&mut self.warps[active.warps()], &active.masks[active.warps()])
                }
                Step::Barrier(own) => {
                    ensure(
                        own.is_simple
                            && !instruction.is_guarded()
                            && (waiting.is_empty() || barrier == from),
                    )?;
                    if self.parked.is_empty() && waiting.is_empty() {
                        self.global.running.phase += 1;
                        continue;
                    }
                    barrier = from;
                    waiting.add(&std::mem::take(&mut running));
                }
                Step::Return | Step::Exit => {
                    live.remove(active);
                    running = split.map_or(Threads::NONE, |[_, rest]| rest.clone());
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
