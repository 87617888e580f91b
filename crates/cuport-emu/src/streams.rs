//! Streams and events. Work is done in the order of the calls, which every stream allows.

use std::collections::{HashMap, HashSet};

use crate::error::{Error, Result};

/// The default streams have the handles below this.
const FIRST_HANDLE: u64 = 3;
const UNTIMED: u32 = 2;

#[derive(Default)]
pub(crate) struct Streams {
    streams: HashSet<u64>,
    events: HashMap<u64, Event>,
    handles: u64,
    /// In microseconds. It counts work, not time, so that a run prints the same every time.
    now: u64,
}

struct Event {
    timed: bool,
    recorded: Option<u64>,
}

impl Streams {
    fn handle(&mut self) -> u64 {
        self.handles += 1;
        self.handles << 8
    }

    pub(crate) fn pass(&mut self, microseconds: u64) {
        self.now += microseconds;
    }

    /// Whether a GPU might run later work beside a kernel that is running.
    pub(crate) fn could_overlap(&self) -> bool {
        self.streams.len() > 1
    }

    pub(crate) fn create(&mut self) -> u64 {
        let handle = self.handle();
        self.streams.insert(handle);
        handle
    }

    pub(crate) fn check(&self, stream: u64) -> Result {
        Error::InvalidHandle.unless(stream < FIRST_HANDLE || self.streams.contains(&stream))
    }

    pub(crate) fn destroy(&mut self, stream: u64) -> Result {
        Error::InvalidHandle.unless(self.streams.remove(&stream))
    }

    pub(crate) fn create_event(&mut self, flags: u32) -> u64 {
        let handle = self.handle();
        self.events.insert(handle, Event { timed: flags & UNTIMED == 0, recorded: None });
        handle
    }

    pub(crate) fn check_event(&self, event: u64) -> Result {
        Error::InvalidHandle.unless(self.events.contains_key(&event))
    }

    pub(crate) fn destroy_event(&mut self, event: u64) -> Result {
        Error::InvalidHandle.unless(self.events.remove(&event).is_some())
    }

    pub(crate) fn record(&mut self, event: u64, stream: u64) -> Result {
        self.check(stream)?;
        self.pass(1);
        self.events.get_mut(&event).ok_or(Error::InvalidHandle)?.recorded = Some(self.now);
        Ok(())
    }

    /// In milliseconds.
    pub(crate) fn elapsed(&self, start: u64, end: u64) -> Result<f32> {
        let time = |event: u64| {
            self.events
                .get(&event)
                .filter(|event| event.timed)
                .and_then(|event| event.recorded)
                .ok_or(Error::InvalidHandle)
        };
        Ok(time(end)?.wrapping_sub(time(start)?) as i64 as f32 / 1000.0)
    }
}
