//! Finds the instruction that has made a NaN, at no cost to a kernel that makes none.
//!
//! Float arithmetic has to test its results anyway, to give a NaN the bits that a GPU gives it. Where it finds one,
//! it adds an `Event` to its frame's `NanLog`. When a NaN is stored, `run::nans` goes back through those events.

use std::collections::HashMap;

use super::{Mask, Row};

/// An instruction that may make a NaN.
#[derive(Clone, Copy)]
pub(crate) struct NanSource {
    pub(crate) name: &'static str,
    pub(crate) place: Option<u32>,
    pub(crate) target: Row,
}

/// The first time that an instruction has given these lanes a NaN.
pub(crate) struct Event {
    pub(crate) maker: NanSource,
    pub(crate) lanes: Mask,
    /// Each operand, with the value that it had in each lane.
    pub(crate) operands: Vec<(Row, [f64; 32])>,
}

impl Event {
    pub(crate) fn values(&self, lane: usize) -> Vec<f64> {
        self.operands.iter().map(|(_, values)| values[lane]).collect()
    }
}

#[derive(Default)]
pub(crate) struct NanLog {
    pub(crate) events: Vec<Event>,
    /// The lanes for which each row has an event.
    logged: HashMap<Row, Mask>,
    /// How many of the events come from the function's prelude, and so hold for each use of the frame.
    lasting: usize,
}

impl NanLog {
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Those of `lanes` that have no event for `target` yet. They count as having one from now on.
    pub(crate) fn take_new(&mut self, target: Row, lanes: Mask) -> Mask {
        let logged = self.logged.entry(target).or_default();
        lanes & !std::mem::replace(logged, *logged | lanes)
    }

    pub(crate) fn add(&mut self, maker: NanSource, lanes: Mask, operands: Vec<(Row, [f64; 32])>) {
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
}
