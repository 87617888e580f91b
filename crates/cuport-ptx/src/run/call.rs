//! Function calls and returns. A `Frame` holds the registers of one call, and the lanes that make a
//! call together share it.

use std::ops::Range;

use cuport_syntax::ptx::Type;

use super::warp::{LaneGroup, Warp};
use super::{Grid, Launch, Runner, coordinates};
use crate::memory::slot;
use crate::program::{Alloca, Call, Callee, Fixed, Function, Step};
use crate::registers::{ALL, LANES, Mask, Registers, lanes};
use crate::{Problem, Stop};

/// The fewest bytes of stack that a call takes on a GPU, which are those of its return address.
const LINK: u64 = 8;

#[derive(Default)]
pub(super) struct Frame {
    pub(super) function: usize,
    pub(super) registers: Registers,
    /// The index of the caller's frame, and the `pc` of the call instruction.
    pub(super) caller: Option<(usize, u32)>,
    pub(super) depth: usize,
    /// The bytes of stack that recursion has taken so far.
    stack: u64,
    /// The lanes that have not returned.
    pub(super) live: Mask,
}

impl Warp {
    /// Sets up a frame of `function` for the lanes of `live`, reusing a spare one if there is one.
    /// Returns the frame's index.
    #[inline(always)]
    pub(super) fn enter(
        &mut self,
        grid: &Grid<'_>,
        block: [u32; 3],
        function: usize,
        caller: Option<(usize, u32)>,
        live: Mask,
    ) -> usize {
        let code = &grid.program.functions[function];
        let spare = self.spare[function].pop();
        let index = spare.unwrap_or_else(|| {
            self.frames.push(Frame {
                function,
                registers: Registers::new(code.rows),
                ..Frame::default()
            });
            self.locals.push(code.frame.map(|size| vec![0; LANES * size as usize]));
            self.frames.len() - 1
        });
        let depth = caller.map_or(0, |(frame, _)| self.frames[frame].depth + 1);
        let frame = &mut self.frames[index];
        (frame.caller, frame.depth, frame.live) = (caller, depth, live);
        prepare(
            &mut frame.registers,
            code,
            &grid.launch,
            (block, self.index, depth),
            spare.is_none(),
        );
        index
    }

    /// Resets a warp that has ended to the state of a new one. Only the registers of the kernel's
    /// frame that hold fixed or precomputed values are kept.
    pub(super) fn scrub(&mut self, kernel: &Function) {
        self.frames.truncate(1);
        self.locals.truncate(1);
        self.spare[1..].iter_mut().for_each(Vec::clear);
        self.locals
            .iter_mut()
            .flatten()
            .filter(|part| !part.is_empty())
            .for_each(|part| part.fill(0));
        for frame in &mut self.frames {
            kernel.variable.iter().for_each(|&row| frame.registers.fill(row, ALL, |_| 0));
        }
    }

    /// The indices of `frame` and of its callers' frames, innermost first.
    pub(super) fn chain(&self, frame: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(frame), |&inner| {
            self.frames[inner].caller.map(|(outer, _)| outer)
        })
    }

    #[inline(always)]
    fn vacate(&mut self, index: usize, mask: Mask) {
        let frame = &mut self.frames[index];
        frame.live &= !mask;
        if frame.live == 0 {
            self.spare[frame.function].push(index);
        }
    }

    /// The bytes of `frame` through which one lane passes arguments and results.
    pub(super) fn passed(&mut self, frame: usize, lane: usize) -> &mut [u8] {
        own(&mut self.locals[frame][1], lane)
    }

    fn pass(&mut self, mask: Mask, frames: [usize; 2], from: &[Range<u32>], to: &[Range<u32>]) {
        let Ok([[_, source], [_, target]]) = self.locals.get_disjoint_mut(frames) else { return };
        for (from, to) in from.iter().zip(to) {
            let length = from.len().min(to.len());
            for lane in lanes(mask) {
                own(target, lane)[to.start as usize..][..length]
                    .copy_from_slice(&own(source, lane)[from.start as usize..][..length]);
            }
        }
    }
}

/// Fills in the rows of `code` that no instruction writes, for a warp of a block at a depth of calls. Unless the
/// registers are new, only those are filled in that may have changed.
#[inline(always)]
pub(super) fn prepare(
    registers: &mut Registers,
    code: &Function,
    launch: &Launch<'_>,
    (block, warp, depth): ([u32; 3], usize, usize),
    is_new: bool,
) {
    for &(row, value) in code.fixed.iter().take_while(|(_, value)| is_new || !value.lasts()) {
        match value {
            Fixed::Block(axis) => registers.fill(row, ALL, |_| block[axis].into()),
            Fixed::Frame { part, offset } => registers
                .fill(row, ALL, |_| slot::start(2 * depth + part as usize).wrapping_add(offset)),
            _ => registers.fill(row, ALL, |lane| lasting(value, launch, warp * LANES + lane)),
        }
    }
    registers.nans.restart();
    if is_new {
        code.prelude.iter().for_each(|step| step.run(registers, ALL));
        registers.nans.end_prelude();
    }
}

fn own(part: &mut [u8], lane: usize) -> &mut [u8] {
    let size = part.len() / LANES;
    &mut part[lane * size..][..size]
}

fn lasting(value: Fixed, launch: &Launch<'_>, thread: usize) -> u64 {
    let lane = thread % LANES;
    match value {
        Fixed::Constant(bits) => bits,
        Fixed::Parameter { offset, bytes, signed } => {
            let raw = super::moves::read(launch.parameters, offset.into(), bytes);
            (if signed { Type::Signed(8 * bytes) } else { Type::U64 }).value(raw) as u64
        }
        Fixed::Thread(axis) => coordinates(thread as u64, launch.block)[axis].into(),
        Fixed::BlockSize(axis) => launch.block[axis].into(),
        Fixed::GridSize(axis) => launch.grid[axis].into(),
        Fixed::Lane => lane as u64,
        Fixed::Warp => (thread / LANES) as u64,
        Fixed::LaneMask(wanted) => {
            let parts: [Mask; 3] = [(1 << lane) - 1, 1 << lane, !1 << lane];
            parts
                .into_iter()
                .zip(wanted)
                .map(|(part, wanted)| if wanted { u64::from(part) } else { 0 })
                .sum()
        }
        Fixed::DynamicSharedSize => launch.dynamic_shared.into(),
        Fixed::Grid => launch.number,
        Fixed::Workspace { shift } => launch.workspace >> shift,
        Fixed::Block(_) | Fixed::Frame { .. } => 0,
    }
}

impl Runner<'_, '_> {
    pub(super) fn call(&mut self, group: LaneGroup, call: &Call) -> Result<(), Stop> {
        match call.callee {
            Callee::Function(function) => self.descend(group, call, function),
            Callee::Builtin(builtin) => {
                self.builtin(group, call, builtin)?;
                self.warp.park(group, group.mask, group.pc + 1);
                Ok(())
            }
            Callee::Pointer(row) => {
                let mut pending = group.mask;
                while let Some(first) = lanes(pending).next() {
                    let registers = &self.warp.frames[group.frame].registers;
                    let address = registers.get(row, first);
                    let mask = lanes(pending)
                        .filter(|&lane| registers.get(row, lane) == address)
                        .map(|lane| 1 << lane)
                        .sum();
                    let Some(&function) = self
                        .grid
                        .program
                        .addresses
                        .get(&address)
                        .filter(|&&function| function != 0)
                    else {
                        return Err(self.abort(
                            group,
                            first,
                            Problem::BadCall(address),
                            Stop::IllegalAddress,
                        ));
                    };
                    self.descend(LaneGroup { mask, ..group }, call, function)?;
                    pending &= !mask;
                }
                Ok(())
            }
        }
    }

    #[inline(never)]
    pub(super) fn alloca(&mut self, group: LaneGroup, alloca: &Alloca) -> Result<(), Stop> {
        for lane in lanes(group.mask) {
            let Frame { registers, stack, .. } = &mut self.warp.frames[group.frame];
            let first = registers.get(alloca.top, lane).next_multiple_of(alloca.alignment);
            let end = first.saturating_add(registers.get(alloca.size, lane));
            let size = end.wrapping_sub(registers.get(alloca.start, lane));
            let problem = if size.saturating_add(*stack) > self.grid.launch.stack_limit {
                Problem::LargeAlloca { size }
            } else if size > Alloca::ROOM.into() {
                Problem::Unsupported("more than 32 KiB from `alloca` in one call".into())
            } else {
                registers.set(alloca.result, lane, first);
                registers.set(alloca.top, lane, end);
                continue;
            };
            return Err(self.abort(group, lane, problem, Stop::IllegalAddress));
        }
        Ok(())
    }

    fn descend(&mut self, group: LaneGroup, call: &Call, function: usize) -> Result<(), Stop> {
        let callee = &self.grid.program.functions[function];
        let caller = &self.warp.frames[group.frame];
        // Only recursive calls count against the stack limit. On a GPU, the compiler reserves stack
        // for all other calls, whatever the limit is.
        let recurs =
            self.warp.chain(group.frame).any(|frame| self.warp.frames[frame].function == function);
        let stack = caller.stack
            + if recurs { LINK + u64::from(callee.frame[0] - callee.spare) } else { 0 };
        if stack > self.grid.launch.stack_limit {
            let problem = Problem::StackOverflow { depth: caller.depth + 1 };
            return Err(self.abort(
                group,
                group.mask.trailing_zeros() as usize,
                problem,
                Stop::IllegalAddress,
            ));
        }
        let caller = Some((group.frame, group.pc));
        let frame = self.warp.enter(self.grid, self.block.index, function, caller, group.mask);
        self.warp.frames[frame].stack = stack;
        self.warp.pass(group.mask, [group.frame, frame], &call.arguments, &callee.parameters);
        self.warp.park(LaneGroup { frame, ..group }, group.mask, 0);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn return_from(&mut self, group: LaneGroup) {
        match self.warp.frames[group.frame].caller {
            Some((frame, pc)) => self.return_to(group, frame, pc),
            None => self.exit(group),
        }
    }

    fn return_to(&mut self, group: LaneGroup, frame: usize, pc: u32) {
        let (functions, frames) = (&self.grid.program.functions, &self.warp.frames);
        if let Step::Call(call) = &functions[frames[frame].function].code[pc as usize].step {
            let results = &functions[frames[group.frame].function].results;
            self.warp.pass(group.mask, [group.frame, frame], results, &call.results);
        }
        self.warp.vacate(group.frame, group.mask);
        self.warp.park(LaneGroup { frame, ..group }, group.mask, pc + 1);
    }

    #[inline(always)]
    pub(super) fn exit(&mut self, group: LaneGroup) {
        self.warp.live &= !group.mask;
        let mut next = Some(group.frame);
        while let Some(frame) = next {
            self.warp.vacate(frame, group.mask);
            next = self.warp.frames[frame].caller.map(|(outer, _)| outer);
        }
    }
}
