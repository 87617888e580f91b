//! A block: its warps take turns, and meet at barriers.

use super::progress::Verdict;
use super::warp::{State, Warp};
use super::{Grid, Runner};
use crate::memory::{Order, SharedArray};
use crate::program::Step;
use crate::registers::{LANES, lanes};
use crate::{Fault, Problem, Stall, Stop};

pub(super) const BARRIERS: usize = 16;

pub(super) struct Block {
    shared: Shared,
    warps: Vec<Warp>,
}

/// What the warps of a block share.
pub(super) struct Shared {
    pub(super) index: [u32; 3],
    pub(super) arrays: Vec<SharedArray>,
    pub(super) order: Order,
    pub(super) barriers: [Arrivals; BARRIERS],
    /// Reads of what nothing has written, by array. They are reported once the other warps have
    /// had their turn, unless a race shows that the write was merely late.
    pub(super) early_reads: Vec<(usize, Fault)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Arrivals {
    pub(super) threads: u32,
    pub(super) expected: u32,
    pub(super) votes: u32,
}

impl Block {
    pub(super) fn new(grid: &Grid<'_>, index: [u32; 3]) -> Self {
        let sizes = [grid.launch.dynamic_shared]
            .into_iter()
            .chain(grid.program.shared[1..].iter().map(|&(_, size)| size));
        let count = grid.launch.threads().div_ceil(LANES);
        let arrays = sizes.map(|size| SharedArray::new(size as usize)).collect();
        let shared = Shared {
            index,
            arrays,
            order: Order::new(count),
            barriers: Default::default(),
            early_reads: Vec::new(),
        };
        let mut block = Self {
            shared,
            warps: (0..count).map(|index| Warp::new(index, grid.program.functions.len())).collect(),
        };
        block.restart(grid, index);
        block
    }

    /// Makes a block that has ended the one at `index`.
    pub(super) fn restart(&mut self, grid: &Grid<'_>, index: [u32; 3]) {
        self.shared.index = index;
        self.shared.barriers = Default::default();
        self.shared.order.pass_barrier();
        self.shared.arrays.iter_mut().for_each(|array| array.written.forget());
        self.warps.iter_mut().for_each(|warp| warp.start(grid, index));
    }

    pub(super) fn has_ended(&self) -> bool {
        self.warps.iter().all(|warp| warp.live == 0)
    }

    /// Runs until the block has ended, which it returns, or should let others have a turn.
    pub(super) fn run(&mut self, grid: &mut Grid<'_>) -> Result<bool, Stop> {
        loop {
            for warp in &mut self.warps {
                Runner { grid, block: &mut self.shared, warp }.run()?;
            }
            self.shared
                .early_reads
                .drain(..)
                .try_for_each(|(_, fault)| grid.host.fault(fault, grid.memory))?;
            if self.has_ended() {
                return Ok(true);
            }
            let released = self.release_barriers(grid);
            if self.warps.iter().any(|warp| warp.has(State::Yielded)) {
                let deaf = |warp: &Warp| {
                    !matches!(warp.watch.verdict(grid.changes), Some(Verdict::Waits { .. }))
                };
                let endless = self
                    .warps
                    .iter()
                    .any(|warp| warp.watch.verdict(grid.changes) == Some(Verdict::Endless));
                if endless || (self.is_stuck(grid.changes) && self.warps.iter().all(deaf)) {
                    return Err(self.stall(grid, Stall::Loop));
                }
                return Ok(false);
            } else if !released {
                let in_warp = self.warps.iter().any(|warp| warp.has(State::Exchange));
                return Err(
                    self.stall(grid, if in_warp { Stall::WarpSync } else { Stall::Barrier })
                );
            }
        }
    }

    fn release_barriers(&mut self, grid: &Grid<'_>) -> bool {
        // Threads that have exited are not waited for.
        let live: u32 = self.warps.iter().map(|warp| warp.live.count_ones()).sum();
        let mut released = false;
        for (arrivals, id) in self.shared.barriers.iter_mut().zip(0..) {
            if arrivals.threads == 0 || arrivals.threads < arrivals.expected.min(live) {
                continue;
            }
            let Arrivals { threads, votes, .. } = std::mem::take(arrivals);
            for Warp { strands, frames, .. } in &mut self.warps {
                for strand in strands.iter_mut().filter(|strand| strand.state == State::Barrier(id))
                {
                    let frame = &mut frames[strand.frame];
                    if let Step::Barrier(barrier) =
                        &grid.program.functions[frame.function].code[strand.pc as usize].step
                        && let Some(vote) = &barrier.vote
                    {
                        frame.registers.fill(vote.result, strand.mask, |_| {
                            (vote.tally)(votes, threads).into()
                        });
                    }
                    (strand.pc, strand.state) = (strand.pc + 1, State::Ready);
                }
            }
            self.shared.order.pass_barrier();
            released = true;
        }
        released
    }

    /// Whether a warp gave up its turn while looking for a signal.
    pub(super) fn is_polling(&self) -> bool {
        self.warps.iter().any(|warp| warp.live != 0 && warp.watch.was_polling)
    }

    pub(super) fn polled(&self) -> u64 {
        self.warps.iter().find(|warp| warp.has(State::Yielded)).map_or(0, |warp| warp.watch.address)
    }

    /// Whether the block cannot end unless another one changes memory.
    pub(super) fn is_stuck(&self, changes: u64) -> bool {
        let barriers_turn = self.warps.iter().any(|warp| {
            warp.watch.verdict(changes) == Some(Verdict::Waits { across_barriers: true })
        });
        self.warps.iter().all(|warp| {
            let is_blocked = !barriers_turn && !warp.has(State::Yielded) && !warp.has(State::Ready);
            warp.live == 0 || is_blocked || warp.watch.verdict(changes).is_some()
        })
    }

    /// Reports the thread that shows best why the block cannot end.
    pub(super) fn stall(&mut self, grid: &mut Grid<'_>, stall: Stall) -> Stop {
        let culprit = |warp: &Warp| match stall {
            Stall::Barrier => warp.strands.first().copied(),
            Stall::WarpSync => {
                warp.strands.iter().find(|strand| strand.state == State::Exchange).copied()
            }
            _ => warp.watch.verdict(grid.changes).and(warp.watch.looped_at),
        };
        let found = self.warps.iter_mut().filter_map(|warp| Some((culprit(warp)?, warp)));
        if let Some((strand, warp)) =
            found.min_by_key(|(_, warp)| warp.watch.verdict(grid.changes) != Some(Verdict::Endless))
        {
            let lane = lanes(strand.mask).next().unwrap_or(0);
            return Runner { grid, block: &mut self.shared, warp }.abort(
                strand,
                lane,
                Problem::NoProgress(stall),
                Stop::Timeout,
            );
        }
        Stop::Timeout
    }
}
