//! A warp, and the interpreter loop that executes its instructions.
//!
//! Lanes that are at the same instruction of the same frame form a `LaneGroup`, and execute together.
//! A branch on which they disagree splits the group. The group that is furthest behind always
//! runs next, so it catches up with the others and merges with them again as early as possible.

use cuport_syntax::ptx::Space;

use super::block::BARRIERS;
use super::call::Frame;
use super::progress::LoopWatch;
use super::{Grid, Runner};
use crate::Stop;
use crate::program::{Barrier, Step};
use crate::registers::{ALL, LANES, Mask, lanes};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct LaneGroup {
    pub(super) frame: usize,
    pub(super) pc: u32,
    pub(super) mask: Mask,
    pub(super) state: State,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum State {
    Ready,
    /// The group has yielded in a loop, and becomes ready again in the warp's next turn.
    Yielded,
    Barrier(u8),
    Exchange,
}

#[derive(Default)]
pub(super) struct Warp {
    pub(super) index: usize,
    /// The lanes that have not exited.
    pub(super) live: Mask,
    /// All groups but the one that is running.
    pub(super) groups: Vec<LaneGroup>,
    pub(super) frames: Vec<Frame>,
    /// For each frame, its local arrays and its space for passing arguments. Each of the two
    /// buffers holds the bytes of lane 0, then those of lane 1, and so on.
    pub(super) locals: Vec<[Vec<u8>; 2]>,
    /// For each function, the frames that no lane is using, which the next call can reuse.
    pub(super) spare: Vec<Vec<usize>>,
    pub(super) watch: LoopWatch,
    pub(super) forwarded: super::unwritten::Forwarded,
}

impl Warp {
    pub(super) fn new(index: usize, functions: usize) -> Self {
        Self { index, spare: vec![Vec::new(); functions], ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn start(&mut self, grid: &Grid<'_>, block: [u32; 3]) {
        self.live = ALL >> LANES.saturating_sub(grid.launch.threads() - self.index * LANES);
        (self.watch, self.forwarded) = Default::default();
        let frame = self.enter(grid, block, 0, None, self.live);
        self.groups.push(LaneGroup { frame, pc: 0, mask: self.live, state: State::Ready });
    }

    pub(super) fn has(&self, state: State) -> bool {
        self.groups.iter().any(|group| group.state == state)
    }

    /// Sets the lanes of `mask` aside as a group that resumes at `pc`.
    #[inline(always)]
    pub(super) fn park(&mut self, group: LaneGroup, mask: Mask, pc: u32) {
        match self.groups.last_mut() {
            _ if mask == 0 => {}
            // Lanes often leave a loop one by one and wait at its exit, so merge them right away.
            Some(last)
                if (last.frame, last.pc, last.state, group.state)
                    == (group.frame, pc, State::Ready, State::Ready) =>
            {
                last.mask |= mask
            }
            _ => self.groups.push(LaneGroup { pc, mask, ..group }),
        }
    }

    /// Whether lanes at `pc` of `frame` would certainly be chosen to run next, with no other lanes
    /// joining them. If so, they can keep running without being parked.
    #[inline(always)]
    fn is_first(&self, frame: usize, pc: u32) -> bool {
        self.groups.iter().all(|other| match other.state {
            State::Ready => other.frame == frame && other.pc > pc,
            state => state != State::Exchange,
        })
    }

    /// Removes and returns the ready lanes that are furthest behind: those in the deepest call, and
    /// among them those at the lowest `pc`.
    #[inline]
    fn next(&mut self) -> Option<LaneGroup> {
        match self.groups[..] {
            [] | [LaneGroup { state: State::Ready, .. }] => self.groups.pop(),
            _ => self.choose(),
        }
    }

    #[inline(never)]
    fn choose(&mut self) -> Option<LaneGroup> {
        let ready = self.groups.iter().filter(|group| group.state == State::Ready);
        let mut next = *ready.min_by_key(|group| {
            (std::cmp::Reverse(self.frames[group.frame].depth), group.frame, group.pc)
        })?;
        self.groups.retain(|group| {
            let joins = (group.frame, group.pc, group.state) == (next.frame, next.pc, next.state);
            next.mask |= if joins { group.mask } else { 0 };
            !joins
        });
        Some(next)
    }
}

impl Runner<'_, '_> {
    /// Runs until every lane has exited, is waiting or has yielded.
    #[inline(always)]
    pub(super) fn run(&mut self) -> Result<(), Stop> {
        for group in self.warp.groups.iter_mut().filter(|group| group.state == State::Yielded) {
            group.state = State::Ready;
        }
        while let Some(group) = self.warp.next() {
            self.advance(group)?;
            if self.warp.live == 0 {
                return Ok(());
            } else if self.warp.has(State::Exchange) {
                self.match_exchanges();
            }
        }
        if self.warp.has(State::Yielded) {
            self.judge_turn();
        }
        Ok(())
    }

    /// Executes a group until another one may have to go first.
    #[inline(always)]
    fn advance(&mut self, start: LaneGroup) -> Result<(), Stop> {
        let LaneGroup { frame, mut pc, mask: mut running, state } = start;
        let code = &self.grid.program.functions[self.warp.frames[frame].function].code[..];
        loop {
            let is_alone = self.warp.groups.is_empty();
            let registers = &mut self.warp.frames[frame].registers;
            // The commonest steps need nothing but the registers.
            let (instruction, mask) = loop {
                let instruction = &code[pc as usize];
                if let Step::Sequence(sequence) = &instruction.step {
                    sequence.run(std::slice::from_mut(registers), &[running]);
                    pc += 1;
                    continue;
                } else if !instruction.is_guarded()
                    && !matches!(instruction.step, Step::Branch { .. })
                {
                    break (instruction, running);
                }
                let (row, negation) = instruction.guard;
                let mask = running & (registers.predicates[row as usize] ^ negation);
                match instruction.step {
                    Step::Branch { target, .. } if is_alone && mask == running && target > pc => {
                        pc = target
                    }
                    Step::Branch { otherwise, .. } if is_alone && mask == 0 && otherwise > pc => {
                        pc = otherwise
                    }
                    _ => break (instruction, mask),
                }
            };
            let group = LaneGroup { frame, pc, mask: running, state };
            match &instruction.step {
                &Step::Branch { target, otherwise } => {
                    let goes_back = (mask != 0 && target <= group.pc)
                        || (mask != group.mask && otherwise <= group.pc);
                    let yields = goes_back && self.should_yield(group);
                    let (taken, rest) = ((mask, target), (group.mask & !mask, otherwise));
                    if !yields {
                        // The lanes with the lower destination keep running and the rest are
                        // parked, unless another group has to run first.
                        let takes = rest.0 == 0 || (mask != 0 && target < otherwise);
                        let (near, far) = if takes { (taken, rest) } else { (rest, taken) };
                        if (far.0 == 0 || near.1 < far.1) && self.warp.is_first(frame, near.1) {
                            self.warp.park(group, far.0, far.1);
                            (running, pc) = near;
                            continue;
                        }
                    }
                    for (mask, pc) in [taken, rest] {
                        let state =
                            if yields && pc <= group.pc { State::Yielded } else { State::Ready };
                        self.warp.park(LaneGroup { state, ..group }, mask, pc);
                    }
                    return Ok(());
                }
                _ if mask == 0 => {}
                Step::Compute(compute) => compute.run(registers, mask),
                Step::Access(transfer) => {
                    let group = LaneGroup { mask, ..group };
                    if self.grid.has_nans || !registers.nans.is_empty() {
                        self.follow_nans(group, transfer)?;
                    }
                    let done = match transfer.space {
                        Space::Shared
                            if transfer.is_plain
                                && mask == ALL
                                && self.load_shared_fast(group, transfer).is_some() =>
                        {
                            Some(Ok(()))
                        }
                        Space::Shared => self.shared_row(group, transfer),
                        _ if transfer.is_plain => self.stream(group, transfer),
                        _ => None,
                    };
                    match done {
                        Some(done) => done?,
                        None => self.access(group, transfer)?,
                    }
                }
                Step::Exchange(exchange) if mask == self.warp.live => {
                    self.exchange(LaneGroup { mask, ..group }, exchange)
                }
                Step::Texture(lookup) => self.look_up(LaneGroup { mask, ..group }, lookup)?,
                Step::Check(check) => self.check(LaneGroup { mask, ..group }, check)?,
                Step::Alloca(alloca) => self.alloca(LaneGroup { mask, ..group }, alloca)?,
                &Step::ActiveMask(row) => registers.fill(row, mask, |_| mask.into()),
                &Step::Clock(row) => {
                    let memory = self.grid.view.memory.alone()?;
                    memory.clock += memory.tick;
                    registers.fill(row, mask, |_| memory.clock);
                }
                &Step::Fence(scope) => self.fence(mask, scope)?,
                Step::Barrier(barrier) if mask == group.mask => {
                    self.arrive(group, barrier);
                    return Ok(());
                }
                Step::Return if mask == group.mask => {
                    self.return_from(group);
                    return Ok(());
                }
                step => {
                    self.warp.park(group, group.mask & !mask, group.pc + 1);
                    return self.leave(LaneGroup { mask, ..group }, step);
                }
            }
            pc += 1;
        }
    }

    /// Executes a step after which the group cannot simply continue with the next instruction,
    /// such as a call, a barrier or an exit.
    #[inline(never)]
    fn leave(&mut self, group: LaneGroup, step: &Step) -> Result<(), Stop> {
        let first = group.mask.trailing_zeros() as usize;
        match step {
            Step::Switch { index, targets } => {
                for lane in lanes(group.mask) {
                    let index = self.warp.frames[group.frame].registers.get(*index, lane);
                    let pc = *targets.get(index as usize).ok_or(Stop::Trap)?;
                    let state = if pc <= group.pc && self.should_yield(group) {
                        State::Yielded
                    } else {
                        State::Ready
                    };
                    self.warp.park(LaneGroup { state, ..group }, 1 << lane, pc);
                }
            }
            Step::Exchange(_) => {
                self.warp.groups.push(LaneGroup { state: State::Exchange, ..group })
            }
            Step::Barrier(barrier) => self.arrive(group, barrier),
            Step::Call(call) => self.call(group, call)?,
            Step::Return => self.return_from(group),
            Step::Exit => self.exit(group),
            Step::Failure(problem) => {
                return Err(self.abort(group, first, (**problem).clone(), Stop::Trap));
            }
            _ => return Err(Stop::Trap),
        }
        Ok(())
    }

    #[inline(always)]
    fn arrive(&mut self, group: LaneGroup, barrier: &Barrier) {
        let registers = &self.warp.frames[group.frame].registers;
        let first = group.mask.trailing_zeros() as usize;
        let id = registers.get(barrier.id, first) as usize % BARRIERS;
        self.block.awaited |= 1 << id;
        let arrivals = &mut self.block.barriers[id];
        arrivals.threads += group.mask.count_ones();
        arrivals.expected =
            barrier.threads.map_or(u32::MAX, |row| registers.get(row, first) as u32);
        if barrier.is_aligned && barrier.threads.is_none() {
            let place = (self.warp.frames[group.frame].function, group.pc);
            arrivals.is_divergent |= *arrivals.place.get_or_insert(place) != place;
        }
        if let Some(vote) = &barrier.vote {
            let (row, negated) = vote.predicate;
            arrivals.has_vote = true;
            arrivals.votes += (group.mask
                & (registers.predicates[row.index as usize] ^ if negated { ALL } else { 0 }))
            .count_ones();
            self.warp.watch.senses.reads += 1;
        }
        match barrier.waits {
            true => self.warp.groups.push(LaneGroup { state: State::Barrier(id as u8), ..group }),
            false => self.warp.park(group, group.mask, group.pc + 1),
        }
    }
}
