//! Decides when a warp in a loop should yield to other threads, and whether the loop can ever end.
//!
//! From time to time, the warp's state is hashed and compared with an earlier sample. A loop counts
//! as endless only if the warp returns to a state that it has been in: its lanes are at the same
//! instructions, all values that can influence a branch are the same, and the memory that it reads
//! has not changed. No time limit is involved, so a slow loop is never taken for an endless one.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Runner;
use super::warp::LaneGroup;
use crate::registers::Bank;

/// The number of loop iterations between two samples of the state. Many small numbers divide it, so
/// a loop with a short period is in the same state at each sample.
const STRIDE: u32 = 5040;
/// The most loop iterations that a warp runs before it yields.
const TURN: u32 = 256 * STRIDE;
/// A warp yields after this many iterations in a row that poll the same addresses.
const MOST_POLLS: u32 = 1024;

#[derive(Default)]
pub(super) struct LoopWatch {
    pub(super) senses: InputCounts,
    /// Hashes of the addresses that were polled in this iteration, and in the last one that polled.
    polled: [u64; 2],
    pub(super) address: u64,
    polls: u32,
    iterations: u32,
    within_turn: Cycle,
    between_turns: Cycle,
    /// The verdict on the warp's loop, and the value of `Grid::changes` when it was reached. Any
    /// verdict but `Endless` expires when that count changes.
    verdict: Option<(Verdict, u64)>,
    signals_before_turn: u64,
    pub(super) was_polling: bool,
    /// The branch at which a group yielded last.
    pub(super) looped_at: Option<LaneGroup>,
}

/// Counts the inputs that a warp has had from outside, any of which might end a loop.
#[derive(Clone, Copy, Default)]
pub(super) struct InputCounts {
    /// The number of reads whose values can influence control flow.
    pub(super) reads: u64,
    /// The number of those reads that were volatile or atomic, plus the number of fences.
    pub(super) signals: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    /// Nothing can end the loop.
    Endless,
    /// The loop can end only if memory that it reads with plain loads changes.
    Circles,
    /// A signal from another thread could end the loop.
    Waits { across_barriers: bool },
}

#[derive(Clone, Copy)]
struct Sample {
    state: u64,
    senses: InputCounts,
    changes: u64,
    barrier: u64,
}

/// The state of Brent's cycle-detection algorithm, which compares each sample with one saved
/// sample, and replaces that one at doubling intervals.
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

impl LoopWatch {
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
    /// Counts one loop iteration, and returns whether `group` should yield. It is called whenever
    /// lanes of `group` branch backwards.
    #[inline]
    pub(super) fn should_yield(&mut self, group: LaneGroup) -> bool {
        let watch = &mut self.warp.watch;
        watch.iterations += 1;
        let mut looks = watch.iterations.is_multiple_of(STRIDE);
        if watch.polled[0] != 0 {
            watch.polls = if watch.polled[0] == watch.polled[1] { watch.polls + 1 } else { 0 };
            watch.polled = [0, watch.polled[0]];
            looks |= watch.polls.is_power_of_two();
        }
        looks && self.look(group)
    }

    #[cold]
    fn look(&mut self, group: LaneGroup) -> bool {
        let sample = self.sample(Some(group));
        let watch = &mut self.warp.watch;
        let yields = watch.within_turn.repeats(sample).is_some()
            || watch.polls >= MOST_POLLS
            || watch.iterations >= TURN
            || self.grid.host.has_given_up();
        if yields {
            // The groups of a warp yield in turn, and each must be compared with its own earlier
            // state. So the search for a cycle starts again when a different group yields.
            if watch.looped_at != Some(group) {
                watch.within_turn = Cycle { saved: Some(sample), ..Cycle::default() };
            }
            (watch.polls, watch.iterations, watch.looped_at) = (0, 0, Some(group));
        }
        yields
    }

    /// Updates the warp's verdict at the end of a turn in which some groups yielded in a loop.
    pub(super) fn judge_turn(&mut self) {
        let sample = self.sample(None);
        let watch = &mut self.warp.watch;
        watch.verdict =
            watch.between_turns.repeats(sample).map(|verdict| (verdict, sample.changes));
        watch.was_polling = watch.senses.signals != watch.signals_before_turn
            || matches!(watch.verdict, Some((Verdict::Waits { .. }, _)));
        watch.signals_before_turn = watch.senses.signals;
    }

    fn sample(&self, running: Option<LaneGroup>) -> Sample {
        let mut state = DefaultHasher::new();
        (running, &self.warp.groups).hash(&mut state);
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
