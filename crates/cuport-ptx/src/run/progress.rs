//! Decides when a loop should give others a turn, and whether it can ever end.
//!
//! A loop is endless only if the warp comes back to a state that it has been in: the same places,
//! the same values in all that can influence a branch, and the same memory to read. No time limit
//! is involved, so a loop that is merely slow is never taken for one.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Runner;
use super::warp::Strand;
use crate::registers::Bank;

/// Iterations between two looks at the state. Many short periods divide it.
const STRIDE: u32 = 5040;
/// The longest turn.
const TURN: u32 = 256 * STRIDE;
/// The most iterations in a turn that poll the same addresses.
const MOST_POLLS: u32 = 1024;

#[derive(Default)]
pub(super) struct Watch {
    pub(super) senses: Senses,
    /// A digest of the addresses polled in this iteration, and in the last one that polled.
    polled: [u64; 2],
    pub(super) address: u64,
    polls: u32,
    iterations: u32,
    within_turn: Cycle,
    between_turns: Cycle,
    /// With the count of changes to memory that it holds for.
    verdict: Option<(Verdict, u64)>,
    signals_before_turn: u64,
    pub(super) was_polling: bool,
    /// The branch at which a strand yielded last.
    pub(super) looped_at: Option<Strand>,
}

/// Counts what a warp has learnt from outside itself.
#[derive(Clone, Copy, Default)]
pub(super) struct Senses {
    /// Reads that steer.
    pub(super) reads: u64,
    /// Those of them that are volatile or atomic, and fences.
    pub(super) signals: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    /// Nothing can end the loop.
    Endless,
    /// Only a change to memory that it reads with plain loads could.
    Circles,
    /// A signal from another thread could.
    Waits { across_barriers: bool },
}

#[derive(Clone, Copy)]
struct Sample {
    state: u64,
    senses: Senses,
    changes: u64,
    barrier: u64,
}

/// Brent's search for a cycle.
#[derive(Default)]
struct Cycle {
    saved: Option<Sample>,
    age: u64,
    lifetime: u64,
}

impl Cycle {
    fn repeats(&mut self, now: Sample) -> Option<Verdict> {
        let comparable = self
            .saved
            .filter(|then| then.senses.reads == now.senses.reads || then.changes == now.changes);
        if let Some(then) = comparable.filter(|then| then.state == now.state) {
            let across_barriers = then.barrier != now.barrier;
            return Some(match () {
                () if then.senses.reads == now.senses.reads => Verdict::Endless,
                () if then.senses.signals == now.senses.signals && !across_barriers => {
                    Verdict::Circles
                }
                () => Verdict::Waits { across_barriers },
            });
        }
        self.age += 1;
        if comparable.is_none() || self.age > self.lifetime {
            self.lifetime = if comparable.is_some() { 2 * self.lifetime + 1 } else { 0 };
            (self.saved, self.age) = (Some(now), 0);
        }
        None
    }
}

impl Watch {
    pub(super) fn poll(&mut self, address: u64) {
        self.senses.signals += 1;
        self.address = address;
        self.polled[0] = self.polled[0].rotate_left(7) ^ address | 1;
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.was_polling || self.verdict.is_some()
    }

    pub(super) fn verdict(&self, changes: u64) -> Option<Verdict> {
        self.verdict
            .filter(|&(verdict, then)| verdict == Verdict::Endless || then == changes)
            .map(|(verdict, _)| verdict)
    }
}

impl Runner<'_, '_> {
    /// Called when lanes of `strand` go round a loop.
    #[inline]
    pub(super) fn should_yield(&mut self, strand: Strand) -> bool {
        let watch = &mut self.warp.watch;
        watch.iterations += 1;
        let mut looks = watch.iterations.is_multiple_of(STRIDE);
        if watch.polled[0] != 0 {
            watch.polls = if watch.polled[0] == watch.polled[1] { watch.polls + 1 } else { 0 };
            watch.polled = [0, watch.polled[0]];
            looks |= watch.polls.is_power_of_two();
        }
        looks && self.look(strand)
    }

    #[cold]
    fn look(&mut self, strand: Strand) -> bool {
        let sample = self.sample(Some(strand));
        let watch = &mut self.warp.watch;
        let yields = watch.within_turn.repeats(sample).is_some()
            || watch.polls >= MOST_POLLS
            || watch.iterations >= TURN;
        if yields {
            // Strands take turns here, and each must be compared with itself.
            if watch.looped_at != Some(strand) {
                watch.within_turn = Cycle { saved: Some(sample), ..Cycle::default() };
            }
            (watch.polls, watch.iterations, watch.looped_at) = (0, 0, Some(strand));
        }
        yields
    }

    /// Called when every strand has had its turn, and some are in loops.
    pub(super) fn judge_turn(&mut self) {
        let sample = self.sample(None);
        let watch = &mut self.warp.watch;
        watch.verdict =
            watch.between_turns.repeats(sample).map(|verdict| (verdict, sample.changes));
        watch.was_polling = watch.senses.signals != watch.signals_before_turn
            || matches!(watch.verdict, Some((Verdict::Waits { .. }, _)));
        watch.signals_before_turn = watch.senses.signals;
    }

    fn sample(&self, running: Option<Strand>) -> Sample {
        let mut state = DefaultHasher::new();
        (running, &self.warp.strands).hash(&mut state);
        for (frame, locals) in
            self.warp.frames.iter().zip(&self.warp.locals).filter(|(frame, _)| frame.live != 0)
        {
            (frame.caller, locals).hash(&mut state);
            for row in &self.grid.program.functions[frame.function].steering {
                match (row.bank, row.index as usize) {
                    (Bank::Predicate, index) => frame.registers.predicates[index].hash(&mut state),
                    (Bank::Narrow, index) => frame.registers.narrow[index].0.hash(&mut state),
                    (Bank::Wide, index) => frame.registers.wide[index].0.hash(&mut state),
                }
            }
        }
        Sample {
            state: state.finish(),
            senses: self.warp.watch.senses,
            changes: self.grid.changes,
            barrier: self.block.order.barrier,
        }
    }
}
