//! Follows a NaN through memory, from the instruction that has made it to the allocation that it ends up in.

use std::collections::HashSet;

use cuport_syntax::ptx::{Space, Type};

use super::Runner;
use super::access::resolve;
use super::view::NO_HINT;
use super::warp::LaneGroup;
use crate::memory::Nan;
use crate::program::{Action, Arithmetic, Function, Transfer};
use crate::registers::nans::{Event, NanLog};
use crate::registers::{Mask, Row, lanes};
use crate::{Fault, Problem, Stop};

impl Runner<'_, '_> {
    /// Notes where a NaN comes from that `transfer` is about to store.
    #[cold]
    pub(super) fn follow_nans(
        &mut self,
        group: LaneGroup,
        transfer: &Transfer,
    ) -> Result<(), Stop> {
        let stored = match &transfer.action {
            Action::Load => return Ok(()),
            _ if self.grid.view.memory.ignores_nans => return Ok(()),
            Action::Store => &transfer.data[..],
            Action::Atomic(atomic) => &atomic.operands[..1],
        };
        let frame = &self.warp.frames[group.frame];
        let is_nan = |bits: u64| match transfer.ty {
            Type::Float(32) => f32::from_bits(bits as u32).is_nan(),
            ty => ty == Type::Float(64) && f64::from_bits(bits).is_nan(),
        };
        let mut all =
            (0..).zip(stored).flat_map(|it| lanes(group.mask).map(move |lane| (it, lane)));
        let Some(((index, &row), lane)) =
            all.find(|&((_, &row), lane)| is_nan(frame.registers.get(row, lane)))
        else {
            return Ok(());
        };
        let size = u64::from(transfer.ty.bytes());
        let address = transfer.address(&frame.registers, lane).wrapping_add(index * size);
        let is_global = resolve(transfer.space, address).0 == Space::Global;
        let target = is_global.then(|| self.grid.view.find(address, NO_HINT)).flatten();
        let base = target.map(|track| self.grid.view.tracks[track].base);
        if base.map_or(self.block.nan.is_some(), |base| self.grid.view.memory.has_nan(base)) {
            return Ok(());
        }
        let function = &self.grid.program.functions[frame.function];
        let own = frame.registers.nans.birth(function, row, lane).map(|(event, lane)| Fault {
            stack: self.stack_at(group, event.maker.place),
            ..self.fault(group, lane, Problem::NotANumber(event.maker.name, event.values(lane)))
        });
        let Some(base) = base else {
            self.grid.has_nans |= own.is_some();
            self.block.nan = own;
            return Ok(());
        };
        let view = &mut self.grid.view;
        let read = view.tracks.iter().filter_map(|track| view.memory.nans.get(&track.base));
        let birth = match (own.or(self.block.nan.clone()), read.map(|it| it.birth).min()) {
            (Some(fault), _) => view.memory.alone().map(|_| self.grid.host.first_nan(fault))?,
            (None, Some(inherited)) => inherited,
            (None, None) => return Ok(()),
        };
        view.memory.alone()?.nans.insert(base, Nan { address, size, birth });
        self.grid.has_nans = true;
        Ok(())
    }
}

impl NanLog {
    /// The event that has made the NaN in this row and lane out of numbers, and the lane in which it did. There is
    /// none if the NaN was loaded, or is a constant.
    fn birth(&self, function: &Function, mut row: Row, mut lane: usize) -> Option<(&Event, usize)> {
        let mut earlier = &self.events[..];
        loop {
            let rows = copied_into(function, row);
            let latest = |lanes: Mask| {
                earlier
                    .iter()
                    .rposition(|it| it.lanes & lanes != 0 && rows.contains(&it.maker.target))
            };
            // A shuffle may have brought it from another lane.
            let index = latest(1 << lane).or_else(|| latest(!0))?;
            let event = &earlier[index];
            if event.lanes & 1 << lane == 0 {
                lane = event.lanes.trailing_zeros() as usize;
            }
            match event.operands.iter().find(|(_, values)| values[lane].is_nan()) {
                Some(&(operand, _)) => (row, earlier) = (operand, &earlier[..index]),
                None => return Some((event, lane)),
            }
        }
    }
}

/// `row`, and all rows whose values may be copied into it.
fn copied_into(function: &Function, row: Row) -> HashSet<Row> {
    let (mut pending, mut found) = (vec![row], HashSet::new());
    while let Some(row) = pending.pop() {
        let definitions = function.definitions.get(&row).filter(|_| !found.contains(&row));
        let copies =
            definitions.into_iter().flatten().filter(|it| it.arithmetic == Arithmetic::Copy);
        pending.extend(copies.flat_map(|it| &it.operands));
        found.insert(row);
    }
    found
}
