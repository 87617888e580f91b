//! Works out what a thread did wrong, and tells the host.

use std::collections::{HashSet, VecDeque};
use std::sync::atomic::Ordering;

use cuport_syntax::ptx::Space;

use super::access::{Extent, Place, resolve};
use super::view::NO_HINT;
use super::warp::LaneGroup;
use super::{Runner, coordinates, overflow};
use crate::program::{Action, Transfer};
use crate::races::Semantics;
use crate::races::order::Conflict;
use crate::registers::{Bank, LANES};
use crate::{Access, Fault, Hazard, Location, Operation, Other, Problem, Region, Stop};

impl Runner<'_, '_> {
    /// The source lines of a group's instruction and of the calls that led there.
    pub(super) fn stack(&self, group: LaneGroup) -> Vec<Location> {
        let function = &self.grid.program.functions[self.warp.frames[group.frame].function];
        self.stack_at(group, function.code[group.pc as usize].place)
    }

    /// As `stack`, for another place in the group's function.
    pub(super) fn stack_at(&self, group: LaneGroup, place: Option<u32>) -> Vec<Location> {
        let function =
            |frame: usize| &self.grid.program.functions[self.warp.frames[frame].function];
        let calls = std::iter::successors(self.warp.frames[group.frame].caller, |&(frame, _)| {
            self.warp.frames[frame].caller
        });
        let callers = calls.flat_map(|(frame, pc)| function(frame).stack(pc));
        function(group.frame).lines(place).chain(callers).cloned().collect()
    }

    pub(super) fn thread(&self, index: usize) -> [u32; 3] {
        coordinates(index as u64, self.grid.launch.block)
    }

    pub(super) fn fault(&self, group: LaneGroup, lane: usize, problem: Problem) -> Fault {
        Fault {
            problem,
            stack: self.stack(group),
            block: self.block.index,
            thread: self.thread(self.warp.index * LANES + lane),
        }
    }

    pub(super) fn report(
        &mut self,
        group: LaneGroup,
        lane: usize,
        problem: Problem,
    ) -> Result<(), Stop> {
        self.grid.host.fault(self.fault(group, lane, problem).at_read(), &self.grid.view.memory)
    }

    /// Reports something after which the kernel cannot go on.
    pub(super) fn abort(
        &mut self,
        group: LaneGroup,
        lane: usize,
        problem: Problem,
        stop: Stop,
    ) -> Stop {
        self.report(group, lane, problem).err().unwrap_or(stop)
    }

    pub(super) fn is_new(&mut self, group: LaneGroup, other: (u32, u32)) -> bool {
        self.grid
            .reported
            .insert([(self.warp.frames[group.frame].function as u32, group.pc), other])
    }

    /// Reports an access that is not allowed. If the host lets the kernel go on, a read gives zero.
    #[cold]
    pub(super) fn refuse(
        &mut self,
        group: LaneGroup,
        lane: usize,
        transfer: &Transfer,
        address: u64,
    ) -> Result<(), Stop> {
        // A loop that runs on through the zeros has to be stopped where a GPU would stop it.
        self.grid.refusals += 1;
        if self.is_new(group, (u32::MAX, 0)) || self.grid.refusals.is_multiple_of(1 << 16) {
            let (origins, stride) = self.origins(group, lane, transfer);
            let access =
                Access { operation: transfer.operation(), address, size: transfer.size(), stride };
            let problem = self.diagnose(group, transfer.space, access, origins);
            let mut fault = self.fault(group, lane, problem);
            let frame = &self.warp.frames[group.frame];
            let function = &self.grid.program.functions[frame.function];
            if matches!(fault.problem, Problem::Stray { .. })
                && let Some((place, exact)) =
                    overflow::find(function, &frame.registers, transfer.base, lane)
            {
                let access = std::mem::replace(&mut fault.stack, self.stack_at(group, place));
                fault.problem = Problem::IndexOverflow { exact, access };
            }
            self.grid.host.fault(fault, &self.grid.view.memory)?;
        }
        if !matches!(transfer.action, Action::Store) {
            transfer
                .data
                .iter()
                .for_each(|&row| self.warp.frames[group.frame].registers.set(row, lane, 0));
        }
        Ok(())
    }

    pub(super) fn diagnose(
        &mut self,
        group: LaneGroup,
        space: Space,
        access: Access,
        origins: Vec<u64>,
    ) -> Problem {
        let mut locate = |address: u64| self.locate(group.frame, space, address, NO_HINT);
        let beside = locate(access.address);
        if beside.is_some_and(|extent| extent.holds(access.address, access.size))
            && !access.address.is_multiple_of(access.size)
        {
            return Problem::Misaligned(access);
        }
        // A very wrong index can take the address far from the array that was meant. So prefer the
        // array that one of the address's summands points into.
        let intended = origins
            .iter()
            .find_map(|&origin| locate(origin).filter(|extent| extent.holds(origin, 0)));
        let (region, start, size) = match (intended.or(beside), resolve(space, access.address)) {
            (Some(Extent { place: Place::Shared(index), start, size }), _) => {
                (self.grid.program.shared[index].0.clone(), start, size)
            }
            (Some(Extent { place: Place::Local { .. }, start, size }), _) => {
                (Region::Local, start, size)
            }
            (Some(Extent { place: Place::Parameters, start, size }), _) => {
                (Region::Parameters, start, size)
            }
            (None, (Space::Shared, window)) => {
                (Region::DynamicShared, window, self.grid.launch.dynamic_shared.into())
            }
            (None, (Space::Local, window)) => (Region::Local, window, 0),
            _ => return Problem::Stray { access, origins },
        };
        let offset = access.address.wrapping_sub(start) as i64;
        // Shared memory has 32-bit addresses, which wrap.
        Problem::Outside {
            access,
            region,
            offset: if space == Space::Shared { (offset as i32).into() } else { offset },
            size,
        }
    }

    /// The values that were added up to make a lane's address, and the stride that the index among
    /// them was multiplied by. If no plausible stride is known, it is the size of the access.
    fn origins(&self, group: LaneGroup, lane: usize, transfer: &Transfer) -> (Vec<u64>, u64) {
        let frame = &self.warp.frames[group.frame];
        let derivations = &self.grid.program.functions[frame.function].derivations;
        let (mut pending, mut seen) = (VecDeque::from([transfer.base]), HashSet::new());
        let (mut origins, mut stride) = (Vec::new(), None);
        while let Some(row) = pending.pop_front() {
            if !seen.insert(row) || row.bank == Bank::Predicate {
                continue;
            }
            let derivation = derivations.get(&row);
            match derivation.and_then(|derivation| derivation.stride) {
                Some(factor) => stride = stride.or(Some(factor)),
                None => origins.push(frame.registers.get(row, lane)),
            }
            pending.extend(derivation.into_iter().flat_map(|derivation| &derivation.sources));
        }
        origins.reverse();
        (
            origins,
            stride
                .filter(|&factor| factor >= transfer.size() && factor < 1 << 20)
                .unwrap_or(transfer.size()),
        )
    }

    pub(super) fn passed_access(
        &self,
        group: LaneGroup,
        lane: usize,
        transfer: &Transfer,
        address: u64,
    ) -> Access {
        Access {
            operation: transfer.operation(),
            address,
            size: transfer.size(),
            stride: self.origins(group, lane, transfer).1,
        }
    }

    #[cold]
    pub(super) fn report_unwritten(
        &mut self,
        group: LaneGroup,
        lane: usize,
        transfer: &Transfer,
        (start, offset): (u64, u64),
        array: Option<usize>,
    ) -> Result<(), Stop> {
        self.grid.view.memory.alone()?;
        transfer.warned.store(true, Ordering::Relaxed);
        let access = Access {
            size: transfer.ty.bytes().into(),
            ..self.passed_access(group, lane, transfer, start + offset)
        };
        let Some(index) = array else {
            return self.report(group, lane, Problem::Uninitialized { access, shared: None });
        };
        let shared = Some((self.grid.program.shared[index].0.clone(), offset));
        let fault = self.fault(group, lane, Problem::Uninitialized { access, shared });
        self.block.early_reads.push((index, fault));
        Ok(())
    }

    #[cold]
    pub(super) fn report_race(
        &mut self,
        group: LaneGroup,
        transfer: &Transfer,
        start: u64,
        array: usize,
        conflict: &Conflict,
    ) -> Result<(), Stop> {
        let &Conflict { earlier: epoch, lane, offset } = conflict;
        let same_warp = epoch.warp() == self.warp.index;
        let earlier = self.grid.program.accessors[epoch.accessor()];
        self.block
            .early_reads
            .retain(|&(read, _)| read != array || (same_warp && earlier.semantics.volatile));
        if !self.is_new(group, (2 * earlier.function + u32::from(same_warp), earlier.pc)) {
            return Ok(());
        }
        let guards = |read: Operation, semantics: &Semantics, update: Operation| {
            read == Operation::Read && !semantics.is_data && update == Operation::Atomic
        };
        let hazard = match () {
            () if guards(earlier.operation, &earlier.semantics, transfer.operation())
                || guards(transfer.operation(), &transfer.semantics, earlier.operation) =>
            {
                Hazard::Guard
            }
            () if same_warp && (transfer.semantics.volatile || earlier.semantics.volatile) => {
                Hazard::Lockstep
            }
            () => Hazard::Unordered,
        };
        let problem = Problem::Race {
            access: self.passed_access(group, lane, transfer, start + offset),
            region: self.grid.program.shared[array].0.clone(),
            offset,
            other: Other {
                operation: earlier.operation,
                block: self.block.index,
                thread: self.thread(epoch.thread()),
                is_same_warp: same_warp,
                stack: self.grid.program.functions[earlier.function as usize]
                    .stack(earlier.pc)
                    .cloned()
                    .collect(),
            },
            hazard,
        };
        self.report(group, lane, problem)
    }
}
