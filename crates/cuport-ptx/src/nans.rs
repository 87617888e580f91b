//! Finds the instruction that has made a NaN, at no cost to a kernel that makes none.
//!
//! Float arithmetic has to test its results anyway, to give a NaN the bits that a GPU gives it. Where it finds one,
//! it adds an `Event` to its frame's `Log`. When a NaN is stored, `run::nans` goes back through those events.

use std::collections::{HashMap, HashSet};

use crate::program::{Arithmetic, Function};
use crate::registers::{Mask, Row};

/// An instruction that may make a NaN.
#[derive(Clone, Copy)]
pub(crate) struct Maker {
    pub(crate) name: &'static str,
    pub(crate) place: Option<u32>,
    pub(crate) target: Row,
}

/// The first time that an instruction has given these lanes a NaN.
pub(crate) struct Event {
    pub(crate) maker: Maker,
    lanes: Mask,
    /// Each operand, with the value that it had in each lane.
    operands: Vec<(Row, [f64; 32])>,
}

impl Event {
    pub(crate) fn values(&self, lane: usize) -> Vec<f64> {
        self.operands.iter().map(|(_, values)| values[lane]).collect()
    }
}

#[derive(Default)]
pub(crate) struct Log {
    events: Vec<Event>,
    /// The lanes for which each row has an event.
    logged: HashMap<Row, Mask>,
    /// How many of the events come from the function's prelude, and so hold for each use of the frame.
    lasting: usize,
}

impl Log {
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Those of `lanes` that have no event for `target` yet. They count as having one from now on.
    pub(crate) fn take_new(&mut self, target: Row, lanes: Mask) -> Mask {
        let logged = self.logged.entry(target).or_default();
        lanes & !std::mem::replace(logged, *logged | lanes)
    }

    pub(crate) fn add(&mut self, maker: Maker, lanes: Mask, operands: Vec<(Row, [f64; 32])>) {
        self.events.push(Event { maker, lanes, operands });
    }

    pub(crate) fn end_prelude(&mut self) {
        self.lasting = self.events.len();
    }

    #[inline(always)]
    pub(crate) fn restart(&mut self) {
        if self.events.len() > self.lasting {
            self.events.truncate(self.lasting);
            self.logged.clear();
        }
    }

    /// The event that has made the NaN in this row and lane out of numbers, and the lane in which it did. There is
    /// none if the NaN was loaded, or is a constant.
    pub(crate) fn birth(
        &self,
        function: &Function,
        mut row: Row,
        mut lane: usize,
    ) -> Option<(&Event, usize)> {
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
