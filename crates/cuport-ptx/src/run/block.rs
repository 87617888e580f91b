//! Runs one block. Its warps take turns, each until it exits, waits or yields. After each round of
//! turns, the barriers that all expected threads have reached are released.

use super::progress::Verdict;
use super::warp::{LaneGroup, State, Warp};
use super::{Grid, Runner, coordinates};
use crate::program::Step;
use crate::races::order::BlockOrder;
use crate::races::shared::SharedArray;
use crate::registers::{LANES, lanes};
use crate::vectors::vectorised;
use crate::{Fault, Problem, Stall, Stop};

pub(super) const BARRIERS: usize = 16;

pub(super) struct Block {
    shared: Shared,
    warps: Vec<Warp>,
}

/// What the warps of a block share.
pub(super) struct Shared {
    pub(super) index: [u32; 3],
    /// The index of the block's slot in the launch's `History`.
    pub(super) slot: usize,
    pub(super) arrays: Vec<SharedArray>,
    pub(super) order: BlockOrder,
    pub(super) barriers: [Arrivals; BARRIERS],
    /// One bit for each barrier at which threads have arrived.
    pub(super) awaited: u32,
    /// Reads of unwritten shared memory, each with the index of its array. They are reported only
    /// after the other warps have had their turn. If one of those then races on the array, the
    /// write merely came late, and the race is reported instead.
    pub(super) early_reads: Vec<(usize, Fault)>,
    /// The birth of the first NaN that the block has stored to shared or local memory.
    pub(super) nan: Option<Fault>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Arrivals {
    pub(super) threads: u32,
    pub(super) expected: u32,
    pub(super) votes: u32,
    pub(super) has_vote: bool,
    /// The function and the `pc` of the first `__syncthreads` that threads reached.
    pub(super) place: Option<(usize, u32)>,
    /// Whether threads have also arrived at a different `__syncthreads`.
    pub(super) is_divergent: bool,
}

impl Block {
    pub(super) fn new(grid: &mut Grid<'_>, number: u64) -> Self {
        let sizes = [grid.launch.dynamic_shared]
            .into_iter()
            .chain(grid.program.shared[1..].iter().map(|&(_, size)| size));
        let count = grid.launch.threads().div_ceil(LANES);
        let arrays = sizes.map(|size| SharedArray::new(size as usize)).collect();
        let shared = Shared {
            index: [0; 3],
            slot: grid.history.add_slot(count),
            arrays,
            order: BlockOrder::new(count),
            barriers: Default::default(),
            awaited: 0,
            early_reads: Vec::new(),
            nan: None,
        };
        let indices = (0..count as u64).map(|at| grid.program.schedule.place(at, count as u64));
        let warps = indices.map(|index| Warp::new(index as usize, grid.program.functions.len()));
        let mut block = Self { shared, warps: warps.collect() };
        block.restart(grid, number);
        block
    }

    /// Reuses a block that has ended as the block with the linear index `number`.
    #[inline(always)]
    pub(super) fn restart(&mut self, grid: &mut Grid<'_>, number: u64) {
        vectorised!({
            let place = grid.program.schedule.place(number, grid.launch.blocks());
            let index = coordinates(place, grid.launch.grid);
            if number > 0 && (number - 1).is_multiple_of(grid.launch.batch()) {
                self.scrub(grid);
            }
            (self.shared.index, self.shared.nan) = (index, None);
            for id in lanes(std::mem::take(&mut self.shared.awaited)) {
                self.shared.barriers[id] = Arrivals::default();
            }
            self.shared.order.pass_barrier();
            grid.history.start(self.shared.slot, number, self.shared.order.now);
            self.shared.arrays.iter_mut().for_each(|array| array.written.forget());
            for warp in &mut self.warps {
                warp.start(grid, index);
            }
        })
    }

    /// Clears what earlier blocks have left in shared memory, local memory and registers. This
    /// happens at the start of each batch, so a program that reads such leftovers sees the same
    /// values whichever core runs the batch.
    fn scrub(&mut self, grid: &Grid<'_>) {
        if self.shared.order.is_old() {
            self.shared.order = BlockOrder::new(self.warps.len());
            self.shared
                .arrays
                .iter_mut()
                .for_each(|array| *array = SharedArray::new(array.bytes.len()));
        }
        for array in self.shared.arrays.iter_mut().filter(|array| !array.bytes.is_empty()) {
            array.bytes.fill(0);
        }
        self.warps.iter_mut().for_each(|warp| warp.scrub(&grid.program.functions[0]));
    }

    pub(super) fn has_ended(&self) -> bool {
        self.warps.iter().all(|warp| warp.live == 0)
    }

    /// Runs until the block has ended or should let other blocks have a turn. Returns true if it
    /// has ended.
    pub(super) fn run(&mut self, grid: &mut Grid<'_>) -> Result<bool, Stop> {
        vectorised!({ self.take_turns(grid) })
    }

    #[inline(always)]
    fn take_turns(&mut self, grid: &mut Grid<'_>) -> Result<bool, Stop> {
        loop {
            for warp in &mut self.warps {
                Runner { grid, block: &mut self.shared, warp }.run()?;
            }
            if !self.shared.early_reads.is_empty() {
                let mut reads = self.shared.early_reads.drain(..);
                reads.try_for_each(|(_, fault)| grid.host.fault(fault, &grid.view.memory))?;
            }
            if self.has_ended() {
                return Ok(true);
            }
            let released = self.release_barriers(grid)?;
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

    #[inline(always)]
    fn release_barriers(&mut self, grid: &mut Grid<'_>) -> Result<bool, Stop> {
        // Threads that have exited are not waited for.
        let live: u32 = self.warps.iter().map(|warp| warp.live.count_ones()).sum();
        let mut released = false;
        for id in lanes(self.shared.awaited).map(|id| id as u8) {
            let arrivals = &mut self.shared.barriers[usize::from(id)];
            if arrivals.threads < arrivals.expected.min(live) {
                continue;
            }
            let Arrivals { threads, votes, has_vote, is_divergent, .. } = std::mem::take(arrivals);
            self.shared.awaited &= !(1 << id);
            if is_divergent {
                self.report_divergence(grid, id)?;
            }
            for Warp { groups, frames, .. } in &mut self.warps {
                for group in groups.iter_mut().filter(|group| group.state == State::Barrier(id)) {
                    if has_vote
                        && let frame = &mut frames[group.frame]
                        && let Step::Barrier(barrier) =
                            &grid.program.functions[frame.function].code[group.pc as usize].step
                        && let Some(vote) = &barrier.vote
                    {
                        frame
                            .registers
                            .fill(vote.result, group.mask, |_| (vote.tally)(votes, threads).into());
                    }
                    (group.pc, group.state) = (group.pc + 1, State::Ready);
                }
            }
            self.shared.order.pass_barrier();
            grid.history.pass_barrier(self.shared.slot);
            released = true;
        }
        Ok(released)
    }

    /// Reports two threads that wait at barrier `id` on different source lines.
    #[cold]
    fn report_divergence(&mut self, grid: &mut Grid<'_>, id: u8) -> Result<(), Stop> {
        let mut first = None;
        for warp in &mut self.warps {
            let waiting: Vec<LaneGroup> = warp
                .groups
                .iter()
                .filter(|group| group.state == State::Barrier(id))
                .copied()
                .collect();
            let mut runner = Runner { grid, block: &mut self.shared, warp };
            for group in waiting {
                let (stack, lane) = (runner.stack(group), group.mask.trailing_zeros() as usize);
                let (other_thread, other_stack) = first
                    .get_or_insert((runner.thread(runner.warp.index * LANES + lane), stack.clone()))
                    .clone();
                // Compare source lines, because the compiler may have made several barrier
                // instructions out of one `__syncthreads` call.
                if other_stack != stack && runner.is_new(group, (u32::MAX, 0)) {
                    return runner.report(
                        group,
                        lane,
                        Problem::DivergentBarrier { other_thread, other_stack },
                    );
                }
            }
        }
        Ok(())
    }

    /// Whether some warp was polling for a signal from another thread in its last turn.
    pub(super) fn is_polling(&self) -> bool {
        self.warps.iter().any(|warp| warp.live != 0 && warp.watch.was_polling)
    }

    /// Whether some warp is polling, or is in a loop that repeats the same state.
    pub(super) fn is_waiting(&self) -> bool {
        self.warps.iter().any(|warp| warp.live != 0 && warp.watch.is_waiting())
    }

    /// Whether some warp has read a value that can influence its control flow.
    pub(super) fn has_steered(&self) -> bool {
        self.warps.iter().any(|warp| warp.watch.senses.reads > 0)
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
            Stall::Barrier => warp.groups.first().copied(),
            Stall::WarpSync => {
                warp.groups.iter().find(|group| group.state == State::Exchange).copied()
            }
            _ => warp.watch.verdict(grid.changes).and(warp.watch.looped_at),
        };
        let found = self.warps.iter_mut().filter_map(|warp| Some((culprit(warp)?, warp)));
        if let Some((group, warp)) =
            found.min_by_key(|(_, warp)| warp.watch.verdict(grid.changes) != Some(Verdict::Endless))
        {
            let lane = lanes(group.mask).next().unwrap_or(0);
            return Runner { grid, block: &mut self.shared, warp }.abort(
                group,
                lane,
                Problem::NoProgress(stall),
                Stop::Timeout,
            );
        }
        Stop::Timeout
    }
}
