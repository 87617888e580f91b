//! Streams and events, and which work they order.
//!
//! The emulator does all work in the order of the calls, which is a valid order for any streams. A GPU
//! may choose another, so work counts as *pending* until the host has waited for it. An access that
//! conflicts with pending work, and is not ordered after it, is a missing wait.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use cuport_ptx::{Operation, Site};
use rangemap::{RangeMap, RangeSet};

use crate::error::{Error, Result};

/// The default stream, which waits for all blocking streams, as they wait for it.
pub(crate) const LEGACY: u64 = 1;
/// The handle that stands for each host thread's own default stream.
pub(crate) const PER_THREAD: u64 = 2;
const NON_BLOCKING: u32 = 1;
const UNTIMED: u32 = 2;
const OPERATIONS: [Operation; 3] = [Operation::Read, Operation::Write, Operation::Atomic];

/// A vector clock. For each stream, it holds the number of the latest work there that the clock's owner
/// (a stream or an event) is ordered after.
type Clock = BTreeMap<u64, u64>;

/// A launch, a copy or a fill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Work {
    /// The position of this work in the order of issue, counted across all streams.
    number: u64,
    pub(crate) stream: u64,
    pub(crate) site: Site,
    pub(crate) is_launch: bool,
    /// Whether the kernel used `__threadfence_system()`, in which case the host may watch its progress.
    pub(crate) signals_host: bool,
}

/// Pending work that conflicts with an access.
pub(crate) struct Overlap {
    pub(crate) work: Work,
    pub(crate) operation: Operation,
    pub(crate) address: u64,
}

#[derive(Default)]
struct Stream {
    is_non_blocking: bool,
    is_destroyed: bool,
    clock: Clock,
    /// The number of its latest work that the host has waited for.
    done: u64,
    /// For each of `OPERATIONS`, the latest pending work that does that operation on each byte.
    pending: [RangeMap<u64, Work>; 3],
}

struct Event {
    timed: bool,
    /// The time at which the event was recorded, and the work that it comes after.
    recorded: Option<(u64, Clock)>,
}

#[derive(Default)]
pub(crate) struct Streams {
    streams: BTreeMap<u64, Stream>,
    /// The streams with steps that the host has not waited for. Only these are searched, since a
    /// program may leak any number of others.
    busy: BTreeSet<u64>,
    /// For each of `OPERATIONS`, the bytes of all work since no stream was last busy.
    touched: [RangeSet<u64>; 3],
    events: HashMap<u64, Event>,
    handles: u64,
    issued: u64,
    /// The emulated time in microseconds. It advances with the amount of work and not with real time,
    /// so that a program prints the same timings in every run.
    now: u64,
}

fn join(clock: &mut Clock, other: &Clock) {
    for (&stream, &number) in other {
        clock.entry(stream).and_modify(|own| *own = number.max(*own)).or_insert(number);
    }
}

/// The operations that conflict with `operation`, in the order in which they are reported.
fn conflicting(operation: Operation) -> impl Iterator<Item = Operation> {
    OPERATIONS
        .into_iter()
        .rev()
        .filter(move |&other| other != operation || other == Operation::Write)
}

impl Stream {
    fn overlap(&self, operation: Operation, span: &Range<u64>, after: u64) -> Option<Overlap> {
        conflicting(operation).find_map(|operation| {
            let (range, &work) = self.pending[operation as usize]
                .overlapping(span)
                .find(|(_, work)| work.number > after)?;
            Some(Overlap { work, operation, address: range.start.max(span.start) })
        })
    }
}

impl Streams {
    fn handle(&mut self) -> u64 {
        self.handles += 1;
        self.handles << 8
    }

    pub(crate) fn pass(&mut self, microseconds: u64) {
        self.now += microseconds;
    }

    /// Whether there is any stream but the default one.
    pub(crate) fn are_several(&self) -> bool {
        self.streams.keys().any(|&stream| stream != LEGACY)
    }

    /// Whether a GPU might run later work beside a kernel that is running.
    pub(crate) fn could_overlap(&self) -> bool {
        self.streams.keys().filter(|&&stream| stream != LEGACY).nth(1).is_some()
    }

    pub(crate) fn create(&mut self, flags: u32) -> u64 {
        let handle = self.handle();
        self.streams.insert(
            handle,
            Stream { is_non_blocking: flags & NON_BLOCKING != 0, ..Stream::default() },
        );
        handle
    }

    /// The stream that `handle` stands for. The handle 0 means `default`, which is `LEGACY` or
    /// `PER_THREAD`.
    pub(crate) fn resolve(&mut self, handle: u64, default: u64) -> Result<u64> {
        thread_local! {
            static OWN: Cell<u64> = const { Cell::new(0) };
        }
        let stream = match if handle == 0 { default } else { handle } {
            LEGACY => LEGACY,
            PER_THREAD => {
                if OWN.get() == 0 {
                    OWN.set(self.handle());
                }
                OWN.get()
            }
            _ => {
                return self
                    .streams
                    .get(&handle)
                    .filter(|found| !found.is_destroyed)
                    .map(|_| handle)
                    .ok_or(Error::InvalidHandle);
            }
        };
        self.streams.entry(stream).or_default();
        Ok(stream)
    }

    /// Destroys a stream. Its work stays pending until the host waits for it.
    pub(crate) fn destroy(&mut self, stream: u64) -> Result {
        let found =
            self.streams.get_mut(&stream).filter(|found| stream != LEGACY && !found.is_destroyed);
        found.ok_or(Error::InvalidHandle)?.is_destroyed = true;
        if !self.busy.contains(&stream) {
            self.streams.remove(&stream);
        }
        Ok(())
    }

    /// Forgets all streams and events. Their handles are not reused.
    pub(crate) fn reset(&mut self) {
        *self = Self { handles: self.handles, ..Self::default() };
    }

    /// Appends a step (work, an event or a wait) to `stream`, and returns the stream's updated clock.
    fn issue(&mut self, stream: u64) -> &mut Clock {
        let own = self.streams.entry(stream).or_default();
        let (mut clock, is_non_blocking) = (std::mem::take(&mut own.clock), own.is_non_blocking);
        let waited_for = self.busy.range(..=if stream == LEGACY { u64::MAX } else { LEGACY });
        let waited_for = waited_for.map(|other| &self.streams[other]);
        for other in waited_for.filter(|other| !is_non_blocking && !other.is_non_blocking) {
            join(&mut clock, &other.clock);
        }
        clock.retain(|other, number| {
            self.streams.get(other).is_some_and(|other| other.done < *number)
        });
        self.issued += 1;
        clock.insert(stream, self.issued);
        self.busy.insert(stream);
        let own = self.streams.entry(stream).or_default();
        own.clock = clock;
        &mut own.clock
    }

    pub(crate) fn start(&mut self, stream: u64, site: Site, is_launch: bool) -> Work {
        self.issue(stream);
        Work { number: self.issued, stream, site, is_launch, signals_host: false }
    }

    /// Finds pending work in another stream that conflicts with `work` doing `operation` on `span`, and
    /// that `work` is not ordered after.
    pub(crate) fn rival(
        &self,
        work: Work,
        operation: Operation,
        span: &Range<u64>,
    ) -> Option<Overlap> {
        conflicting(operation).find(|&other| self.touched[other as usize].overlaps(span))?;
        let clock = &self.streams.get(&work.stream)?.clock;
        self.busy.iter().filter(|&&stream| stream != work.stream).find_map(|stream| {
            self.streams[stream].overlap(operation, span, clock.get(stream).copied().unwrap_or(0))
        })
    }

    /// Finds pending work that conflicts with an access by the host.
    pub(crate) fn rival_of_host(&self, operation: Operation, address: u64) -> Option<Overlap> {
        self.busy
            .iter()
            .find_map(|stream| self.streams[stream].overlap(operation, &(address..address + 1), 0))
    }

    pub(crate) fn note(&mut self, work: Work, operation: Operation, span: Range<u64>) {
        self.touched[operation as usize].insert(span.clone());
        self.streams.entry(work.stream).or_default().pending[operation as usize].insert(span, work);
    }

    /// What pending work does, and where.
    pub(crate) fn pending(&self) -> impl Iterator<Item = (Operation, &Range<u64>, Work)> {
        let maps = self
            .busy
            .iter()
            .flat_map(|stream| OPERATIONS.into_iter().zip(&self.streams[stream].pending));
        maps.flat_map(|(operation, map)| {
            map.iter().map(move |(span, &work)| (operation, span, work))
        })
    }

    /// Marks all work that `clock` covers as waited for. Returns whether any of it may have been
    /// pending.
    fn retire(&mut self, clock: &Clock) -> bool {
        let mut has_changed = false;
        for (handle, &number) in clock {
            let Some(stream) = self.streams.get_mut(handle).filter(|stream| stream.done < number)
            else {
                continue;
            };
            stream.done = number;
            for map in stream.pending.iter_mut().filter(|map| !map.is_empty()) {
                *map = std::mem::take(map)
                    .into_iter()
                    .filter(|(_, work)| work.number > number)
                    .collect();
                has_changed = true;
            }
            if stream.clock.get(handle) <= Some(&number) {
                self.busy.remove(handle);
                if stream.is_destroyed {
                    self.streams.remove(handle);
                }
            }
        }
        if self.busy.is_empty() {
            self.touched = Default::default();
        }
        has_changed
    }

    /// Notes that the host has waited. Returns whether any of the work that it waited for may have been
    /// pending.
    pub(crate) fn wait(&mut self, until: WaitTarget) -> bool {
        let clock = match until {
            WaitTarget::Idle => self.busy.iter().map(|&stream| (stream, self.issued)).collect(),
            WaitTarget::Stream(LEGACY) => self.issue(LEGACY).clone(),
            WaitTarget::Stream(stream) => {
                self.streams.get(&stream).map(|found| found.clock.clone()).unwrap_or_default()
            }
            WaitTarget::Event(event) => self.before(event).unwrap_or_default(),
        };
        self.retire(&clock)
    }

    pub(crate) fn create_event(&mut self, flags: u32) -> u64 {
        let handle = self.handle();
        self.events.insert(handle, Event { timed: flags & UNTIMED == 0, recorded: None });
        handle
    }

    /// The clock of the work that `event` comes after. It is empty until the event is recorded.
    pub(crate) fn before(&self, event: u64) -> Result<Clock> {
        let event = self.events.get(&event).ok_or(Error::InvalidHandle)?;
        Ok(event.recorded.as_ref().map(|(_, clock)| clock.clone()).unwrap_or_default())
    }

    pub(crate) fn destroy_event(&mut self, event: u64) -> Result {
        Error::InvalidHandle.unless(self.events.remove(&event).is_some())
    }

    pub(crate) fn record(&mut self, event: u64, stream: u64) -> Result {
        self.pass(1);
        let recorded = (self.now, self.issue(stream).clone());
        self.events.get_mut(&event).ok_or(Error::InvalidHandle)?.recorded = Some(recorded);
        Ok(())
    }

    /// Has the later work of `stream` wait for an event.
    pub(crate) fn follow(&mut self, stream: u64, event: u64) -> Result {
        self.before(event).map(|before| join(self.issue(stream), &before))
    }

    /// The time between two recorded events, in milliseconds.
    pub(crate) fn elapsed(&self, start: u64, end: u64) -> Result<f32> {
        let time = |event: u64| {
            let recorded = self
                .events
                .get(&event)
                .filter(|event| event.timed)
                .and_then(|event| event.recorded.as_ref());
            recorded.map(|(time, _)| *time).ok_or(Error::InvalidHandle)
        };
        Ok(time(end)?.wrapping_sub(time(start)?) as i64 as f32 / 1000.0)
    }
}

/// What the host waits for.
#[derive(Clone, Copy)]
pub(crate) enum WaitTarget {
    Idle,
    Stream(u64),
    Event(u64),
}
