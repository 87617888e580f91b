//! The accesses that shadows refer to, and what orders them across warps and blocks.
//!
//! A clock counts the fences of the launch. A fence stamps the accesses that it releases with the
//! clock. A warp that reads a flag acquires the clock at which the flag was written, and is then
//! ordered after all that was released until then. That is looser than the PTX memory model, which
//! asks for a chain of flags: it can miss a race, but invents none.

use std::collections::VecDeque;

use super::Scope;
use super::shadow::{Expanded, Marks, Shadow};
use crate::memory::Order;
use crate::registers::{ALL, LANES, Mask, lanes};

/// The stamp of an access that no fence has released.
pub(super) const NEVER: u32 = u32::MAX;
/// Events that no shadow refers to are looked for only once there are this many.
const FEWEST_COLLECTED: usize = 1 << 16;
/// A mark has room for no more events.
const MOST_EVENTS: usize = (1 << 27) - 1;

/// Clocks, one for the threads of the same block and one for all others.
pub(super) type Clocks = [u32; 2];

/// A warp's access. It stands for all that the same instruction repeats with no synchronisation between.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Event {
    /// An index into the program's accessors.
    pub(super) accessor: u32,
    /// Counted from 1, so that an unused event is no block's.
    pub(super) block: u32,
    pub(super) warp: u8,
    /// The block's logical time, from its start.
    pub(super) time: u32,
    pub(super) clock: u32,
    pub(super) released: Clocks,
    /// The lanes that left memory as it was.
    pub(super) unchanged: Mask,
    /// A digest of the address of the lock that it was made under, or 0.
    pub(super) lock: u16,
    /// The widest fence since that lock was taken.
    pub(super) fenced: Option<Scope>,
}

impl Event {
    /// Whether its lanes either all changed memory or all did not.
    pub(super) fn is_even(&self) -> bool {
        self.unchanged == 0 || self.unchanged == ALL
    }
}

/// A warp of a resident block.
#[derive(Clone, Copy)]
pub(crate) struct Actor {
    pub(crate) seat: usize,
    pub(crate) warp: usize,
}

/// What is known of a resident block.
#[derive(Default)]
struct Seat {
    block: u32,
    start: u64,
    /// The latest clocks that any warp has acquired: so far, and by the last barrier.
    acquired: Clocks,
    acquired_by_all: Clocks,
    warps: Vec<Past>,
}

/// What is known of one warp.
#[derive(Clone, Default)]
struct Past {
    acquired: Clocks,
    /// Its events that await a fence of each scope, oldest first.
    unreleased: [VecDeque<u32>; 2],
    /// Its latest events, by accessor.
    recent: [u32; 8],
    /// The lanes that hold a lock, those that have had a fence of each scope since, and the locks.
    locked: Mask,
    fenced: [Mask; 2],
    locks: [u64; LANES],
}

#[derive(Default)]
pub(crate) struct History {
    pub(super) expanded: Expanded,
    pub(super) events: Vec<Event>,
    unused: Vec<u32>,
    collect_at: usize,
    seats: Vec<Seat>,
    clock: u32,
    has_fences: bool,
}

fn later(a: Clocks, b: Clocks) -> Clocks {
    [a[0].max(b[0]), a[1].max(b[1])]
}

impl History {
    /// Forgets the last launch but keeps its memory, since fresh pages cost more than all else here.
    pub(crate) fn restart(&mut self, has_fences: bool) {
        self.events.clear();
        self.events.push(Event::default());
        self.unused.clear();
        self.expanded.lines.clear();
        self.expanded.unused.clear();
        self.seats.clear();
        (self.collect_at, self.clock, self.has_fences) = (FEWEST_COLLECTED, 1, has_fences);
    }

    /// Makes room for one more resident block.
    pub(crate) fn add_seat(&mut self, warps: usize) -> usize {
        self.seats.push(Seat { warps: vec![Past::default(); warps], ..Seat::default() });
        self.seats.len() - 1
    }

    /// The block with this linear index starts at `now` of the seat's logical time.
    pub(crate) fn start(&mut self, seat: usize, block: u64, now: u64) {
        let seat = &mut self.seats[seat];
        (seat.block, seat.start) = ((block as u32).wrapping_add(1), now);
        (seat.acquired, seat.acquired_by_all) = Default::default();
        for past in &mut seat.warps {
            (past.acquired, past.locked) = Default::default();
            if self.has_fences {
                past.unreleased.iter_mut().for_each(VecDeque::clear);
            }
        }
    }

    /// The event for an access by the lanes of `mask`, and its index.
    #[inline(always)]
    pub(crate) fn record(
        &mut self,
        actor: Actor,
        order: &Order,
        accessor: u32,
        mask: Mask,
        unchanged: Mask,
    ) -> (u32, Event) {
        let seat = &mut self.seats[actor.seat];
        let past = &mut seat.warps[actor.warp];
        let mut event = Event {
            accessor,
            block: seat.block,
            warp: actor.warp as u8,
            time: (order.now - seat.start) as u32,
            clock: self.clock,
            released: [NEVER; 2],
            unchanged,
            lock: 0,
            fenced: None,
        };
        if let Some(holder) = lanes(mask & past.locked).next() {
            event.lock = (past.locks[holder].wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16 | 1;
            let is_fenced = |scope: &Scope| past.fenced[*scope as usize] & 1 << holder != 0;
            event.fenced = [Scope::Device, Scope::Block].into_iter().find(is_fenced);
        }
        let recent = &mut past.recent[accessor as usize % 8];
        if self.events[*recent as usize] == event {
            return (*recent, event);
        }
        *recent = match self.unused.pop() {
            Some(index) => {
                self.events[index as usize] = event;
                index
            }
            None => {
                self.events.push(event);
                self.events.len() as u32 - 1
            }
        };
        if self.has_fences {
            past.unreleased.iter_mut().for_each(|queue| queue.push_back(*recent));
        }
        (*recent, event)
    }

    /// The seat's logical time at an event of its block.
    pub(super) fn time(&self, actor: Actor, event: &Event) -> u64 {
        self.seats[actor.seat].start + u64::from(event.time)
    }

    pub(super) fn acquired(&self, actor: Actor) -> Clocks {
        let seat = &self.seats[actor.seat];
        later(seat.warps[actor.warp].acquired, seat.acquired_by_all)
    }

    pub(super) fn acquire(&mut self, actor: Actor, clocks: Clocks) {
        let seat = &mut self.seats[actor.seat];
        seat.acquired = later(seat.acquired, clocks);
        seat.warps[actor.warp].acquired = later(seat.warps[actor.warp].acquired, clocks);
    }

    /// A warp has read a flag in shared memory, which any warp of its block may have set just now.
    pub(crate) fn acquire_in_block(&mut self, actor: Actor) {
        self.acquire(actor, [self.clock, self.seats[actor.seat].acquired[1]]);
    }

    pub(crate) fn pass_barrier(&mut self, seat: usize) {
        self.seats[seat].acquired_by_all = self.seats[seat].acquired;
    }

    /// A fence releases what its warp has done, and what that warp is ordered after in its block.
    pub(crate) fn release(&mut self, actor: Actor, order: &Order, scope: Scope) {
        self.clock = (self.clock + 1).min(NEVER - 1);
        let [acquired, _] = self.acquired(actor);
        let Seat { start, warps, .. } = &mut self.seats[actor.seat];
        for (warp, past) in warps.iter_mut().enumerate() {
            for (level, queue) in past.unreleased.iter_mut().enumerate().take(scope as usize + 1) {
                while let Some(event) = queue.front().map(|&index| &mut self.events[index as usize])
                    && (warp == actor.warp
                        || *start + u64::from(event.time) < order.barrier
                        || event.released[0] <= acquired)
                {
                    event.released[level] = self.clock;
                    queue.pop_front();
                }
            }
        }
    }

    /// A fence keeps what the lanes of `mask` do under their locks from starting too early.
    pub(crate) fn fence_locks(&mut self, actor: Actor, mask: Mask, scope: Scope) {
        let fenced = &mut self.seats[actor.seat].warps[actor.warp].fenced;
        fenced.iter_mut().take(scope as usize + 1).for_each(|fenced| *fenced |= mask);
    }

    /// The lanes of `mask` have changed the words at their addresses. That takes those words as
    /// locks if `locks`, and otherwise gives up the locks among them.
    #[inline]
    pub(crate) fn change(
        &mut self,
        actor: Actor,
        mask: Mask,
        locks: bool,
        address: impl Fn(usize) -> u64,
    ) {
        let past = &mut self.seats[actor.seat].warps[actor.warp];
        for lane in lanes(if locks { mask } else { mask & past.locked }) {
            if past.locked & 1 << lane != 0 && past.locks[lane] == address(lane) {
                past.locked &= !(1 << lane);
            } else if locks {
                (past.locks[lane], past.locked) = (address(lane), past.locked | 1 << lane);
                past.fenced = past.fenced.map(|fenced| fenced & !(1 << lane));
            }
        }
    }

    /// The memory that it takes, roughly.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.events[..]) + size_of_val(&self.expanded.lines[..])
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.events.len() >= self.collect_at && self.unused.is_empty()
    }

    /// Makes the events that none of `shadows` refers to ready for use again.
    /// Returns false if there is still no room for another.
    #[cold]
    pub(crate) fn collect<'s>(&mut self, shadows: impl Iterator<Item = &'s Shadow>) -> bool {
        let mut is_live = vec![false; self.events.len()];
        is_live[0] = true;
        let mut marks = 0;
        let mut keep = |pair: &Marks| {
            pair.iter().for_each(|&mark| is_live[mark as usize / LANES] = true);
            marks += 2;
        };
        shadows.flat_map(Shadow::whole_lines).for_each(&mut keep);
        self.expanded.lines.as_flattened().iter().for_each(keep);
        for past in self.seats.iter_mut().flat_map(|seat| &mut seat.warps) {
            past.recent = Default::default();
            past.unreleased
                .iter_mut()
                .for_each(|queue| queue.retain(|&index| is_live[index as usize]));
        }
        self.unused
            .extend((0..is_live.len() as u32).rev().filter(|&index| !is_live[index as usize]));
        // The next collection comes late enough for the events in between to pay for it.
        let live = self.events.len() - self.unused.len();
        self.collect_at = (live + live.max(marks / 32)).clamp(FEWEST_COLLECTED, MOST_EVENTS);
        !self.is_full()
    }
}
