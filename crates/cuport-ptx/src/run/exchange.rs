//! Shuffles, votes and the other operations in which the lanes of a warp wait for each other.

use std::array;

use super::Runner;
use super::warp::{LaneGroup, State};
use crate::program::{Exchange, ExchangeKind, Origin, Shuffle, Step, Taint};
use crate::registers::{ALL, LANES, Mask, Registers, Value, lanes};
use crate::vectors::vectorised;

type Values = [u64; LANES];

impl Exchange {
    fn offered(&self, registers: &Registers, lane: usize) -> u64 {
        registers.get(self.value.0, lane) ^ u64::from(self.value.1)
    }

    /// As `complete`, if all of the warp's `live` lanes have come together.
    #[inline(never)]
    pub(super) fn among_all(&self, registers: &mut Registers, live: Mask, order: impl FnMut(Mask)) {
        let values = array::from_fn(|lane| self.offered(registers, lane));
        self.complete(registers, [live; 2], &values, order);
    }

    /// Carries it out for the lanes of `mask`, where `live` have not ended. `order` gets each set of lanes that meet.
    #[inline(always)]
    fn complete(
        &self,
        registers: &mut Registers,
        [mask, live]: [Mask; 2],
        values: &Values,
        mut order: impl FnMut(Mask),
    ) {
        vectorised!({
            let members = *u32::row(registers, self.members.index);
            let mut pending = mask;
            while let Some(first) = lanes(pending).next() {
                let group = pending & bool::collect(|lane| members[lane] == members[first]);
                let partners = members[first] & live | group;
                // Only `__syncwarp` promises to order memory accesses. But no GPU runs the lanes of
                // a shuffle or a vote out of step, so the race check treats every exchange as
                // ordering them.
                order(if partners == live { ALL } else { partners });
                let matching =
                    |value: u64| partners & bool::collect(|other| values[other] == value);
                let mut uniform = |result: Mask, flag: bool| {
                    registers.fill(self.result, group, |_| result.into());
                    registers.fill(self.flag, group, |_| flag.into());
                };
                let agreed = || matching(values[first]) == partners;
                match self.kind {
                    ExchangeKind::Sync => {}
                    ExchangeKind::Ballot => uniform(matching(1), false),
                    ExchangeKind::All => uniform((matching(0) == 0).into(), false),
                    ExchangeKind::Any => uniform((matching(1) != 0).into(), false),
                    ExchangeKind::Uniform => uniform(agreed().into(), false),
                    ExchangeKind::MatchAll => {
                        uniform(if agreed() { partners } else { 0 }, agreed())
                    }
                    ExchangeKind::Reduce(combine) => {
                        let all = lanes(partners).map(|lane| values[lane] as u32);
                        uniform(all.reduce(combine).unwrap_or(0), false)
                    }
                    ExchangeKind::MatchAny => {
                        registers.fill(self.result, group, |lane| matching(values[lane]).into())
                    }
                    ExchangeKind::Shuffle { mode, lane, bounds } => {
                        let wanted = u32::row(registers, lane.index);
                        let bounds = u32::row(registers, bounds.index);
                        let sources: [Option<u8>; LANES] = array::from_fn(|lane| {
                            source(mode, lane as u32, wanted[lane], bounds[lane])
                        });
                        registers.fill(self.result, group, |lane| {
                            values[sources[lane].map_or(lane, usize::from)]
                        });
                        registers.fill(self.flag, group, |lane| sources[lane].is_some().into());
                        if let Some(taints) = self.taints {
                            pass_taints(registers, taints, group, partners, &sources);
                        }
                    }
                }
                pending &= !group;
            }
        })
    }
}

impl<'a> Runner<'_, 'a> {
    /// Executes an exchange that all of the warp's live lanes have reached together, so none has to
    /// wait.
    #[inline(never)]
    pub(super) fn exchange(&mut self, group: LaneGroup, exchange: &Exchange) {
        let order = |lanes: Mask| self.block.order.sync_lanes(self.warp.index, lanes);
        exchange.among_all(&mut self.warp.frames[group.frame].registers, group.mask, order);
    }

    fn waited_at(&self, group: LaneGroup) -> Option<&'a Exchange> {
        match &self.grid.program.functions[self.warp.frames[group.frame].function].code
            [group.pc as usize]
            .step
        {
            Step::Exchange(exchange) if group.state == State::Exchange => Some(exchange),
            _ => None,
        }
    }

    /// Completes the exchange for each waiting lane whose partners, the live lanes in its member
    /// mask, are all waiting with the same mask. They need not be at the same instruction.
    pub(super) fn match_exchanges(&mut self) {
        let (mut waiting, mut members, mut values) = (0, [0; LANES], None);
        for &group in &self.warp.groups {
            let Some(exchange) = self.waited_at(group) else { continue };
            let registers = &self.warp.frames[group.frame].registers;
            // PTX leaves undefined what is read from a lane that takes no part in the exchange.
            // Here it is whatever that lane's register holds.
            let values: &mut Values = values
                .get_or_insert_with(|| array::from_fn(|lane| exchange.offered(registers, lane)));
            for lane in lanes(group.mask) {
                (members[lane], values[lane]) = (
                    registers.get(exchange.members, lane) as Mask,
                    exchange.offered(registers, lane),
                );
            }
            waiting |= group.mask;
        }
        let Some(values) = values else { return };
        let mut complete = 0;
        for lane in lanes(waiting) {
            let partners = members[lane] & self.warp.live;
            if complete & 1 << lane == 0
                && partners & !waiting == 0
                && lanes(partners).all(|other| members[other] == members[lane])
            {
                complete |= partners | 1 << lane;
            }
        }
        for index in 0..self.warp.groups.len() {
            let group = self.warp.groups[index];
            let going = LaneGroup { mask: group.mask & complete, state: State::Ready, ..group };
            if let Some(exchange) = self.waited_at(group).filter(|_| going.mask != 0) {
                let order = |lanes: Mask| self.block.order.sync_lanes(self.warp.index, lanes);
                exchange.complete(
                    &mut self.warp.frames[going.frame].registers,
                    [going.mask, self.warp.live],
                    &values,
                    order,
                );
                self.warp.groups[index].mask &= !complete;
                self.warp.park(going, going.mask, going.pc + 1);
            }
        }
        self.warp.groups.retain(|group| group.mask != 0);
    }
}

/// Gives the result of a shuffle the taint of its operand, and taints what is read from outside `partners`.
#[inline(always)]
fn pass_taints(
    registers: &mut Registers,
    (source, from, to): (usize, Option<Taint>, Taint),
    group: Mask,
    partners: Mask,
    sources: &[Option<u8>; LANES],
) {
    let undefined = !partners | from.map_or(0, |it| registers.predicates[it.lanes as usize]);
    let read = |lane: usize| sources[lane].unwrap_or(lane as u8);
    let tainted =
        if undefined == 0 { 0 } else { bool::collect(|lane| undefined >> read(lane) & 1 != 0) };
    if tainted != 0 {
        let origins = u32::collect(|lane| match from.filter(|_| partners >> read(lane) & 1 != 0) {
            Some(from) => u32::row(registers, from.origins)[usize::from(read(lane))],
            None => Origin::new(source, read(lane)).0,
        });
        u32::store(registers, to.origins, group, origins);
    }
    bool::store(registers, to.lanes, group, tainted);
}

/// The lane that `lane` reads from in a shuffle, or `None` if that is outside its segment of the
/// warp.
fn source(mode: Shuffle, lane: u32, wanted: u32, bounds: u32) -> Option<u8> {
    let (wanted, segment) = (wanted & 31, bounds >> 8 & 31);
    let limit = lane & segment | bounds & 31 & !segment;
    let source = match mode {
        Shuffle::Up => {
            return lane
                .checked_sub(wanted)
                .filter(|&source| source >= limit)
                .map(|source| source as u8);
        }
        Shuffle::Down => lane + wanted,
        Shuffle::Butterfly => lane ^ wanted,
        Shuffle::Index => lane & segment | wanted & !segment,
    };
    (source <= limit).then_some(source as u8)
}
