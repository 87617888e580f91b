//! Stores the accesses that shadows refer to, and tracks how fences and flags order them.
//!
//! One thread hands data to another by writing it, running a fence, and then setting a flag that
//! the other thread reads. To follow that, a clock counts the fences of the launch. A fence
//! releases the earlier accesses by stamping them with the clock. A warp that reads a flag acquires
//! the clock value at which the flag was written, and is then ordered after every access whose
//! stamp is no higher. That orders more accesses than the PTX memory model does, which asks for a
//! chain of flags between the two threads. So the check can miss a race, but never reports a false
//! one.

use std::collections::VecDeque;

use super::shadow::{Expanded, Marks, Shadow};
use crate::races::order::BlockOrder;
use crate::races::semantics::Scope;
use crate::registers::{ALL, LANES, Mask, lanes};

/// The stamp of an access that no fence has released.
pub(crate) const NEVER: u32 = u32::MAX;
/// `History::collect` does not run until there are at least this many events.
const FEWEST_COLLECTED: usize = 1 << 16;
/// The limit on events. A `Mark` has 27 bits for an event's index, and 5 for the lane.
const MOST_EVENTS: usize = (1 << 27) - 1;

/// Two clock values: the first applies to threads of the same block, the second to all others.
pub(crate) type Clocks = [u32; 2];

/// One access by a warp. If the warp repeats the instruction with no synchronisation in between,
/// the repeats can share one event.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Event {
    /// An index into the program's accessors.
    pub(crate) accessor: u32,
    /// The block's linear index plus 1, so that the default event belongs to no block.
    pub(crate) block: u32,
    pub(crate) warp: u8,
    /// The block's logical time at the access, counted from the block's start.
    pub(crate) time: u32,
    pub(crate) clock: u32,
    pub(crate) released: Clocks,
    /// The lanes whose access did not change memory.
    pub(crate) unchanged: Mask,
    /// A hash of the address of the lock that was held during the access, or 0 if none was.
    pub(crate) lock: u16,
    /// The scope of the widest fence between taking that lock and the access.
    pub(crate) fenced: Option<Scope>,
}

impl Event {
    /// Whether the lanes agree: either all of them changed memory, or none did.
    pub(crate) fn is_even(&self) -> bool {
        self.unchanged == 0 || self.unchanged == ALL
    }
}

/// A warp of a resident block.
#[derive(Clone, Copy)]
pub(crate) struct ResidentWarp {
    pub(crate) slot: usize,
    pub(crate) warp: usize,
}

/// The synchronisation state of a resident block. When the block ends, the next one reuses its
/// slot.
#[derive(Default)]
struct BlockSlot {
    block: u32,
    start: u64,
    /// The highest clock values that any warp of the block has acquired so far.
    acquired: Clocks,
    /// The value of `acquired` at the last barrier, which passed it on to every warp.
    acquired_by_all: Clocks,
    warps: Vec<WarpHistory>,
}

/// The synchronisation state of one warp.
#[derive(Clone, Default)]
struct WarpHistory {
    acquired: Clocks,
    /// The warp's events that no fence has released yet, oldest first. There is one queue for block
    /// scope and one for device scope.
    unreleased: [VecDeque<u32>; 2],
    /// The warp's latest events, indexed by accessor modulo 8, so that a repeated access can reuse
    /// its event.
    recent: [u32; 8],
    /// The lanes that hold a lock.
    locked: Mask,
    /// For block scope and for device scope, the lanes that have run a fence since taking their
    /// lock.
    fenced: [Mask; 2],
    /// The address of each lane's lock.
    locks: [u64; LANES],
}

#[derive(Default)]
pub(crate) struct History {
    pub(crate) expanded: Expanded,
    pub(crate) events: Vec<Event>,
    unused: Vec<u32>,
    collect_at: usize,
    slots: Vec<BlockSlot>,
    clock: u32,
    has_fences: bool,
}

fn later(a: Clocks, b: Clocks) -> Clocks {
    [a[0].max(b[0]), a[1].max(b[1])]
}

impl History {
    /// Forgets the last launch but keeps the buffers, because getting fresh pages from the system
    /// costs more than anything else here.
    pub(crate) fn restart(&mut self, has_fences: bool) {
        self.events.clear();
        self.events.push(Event::default());
        self.unused.clear();
        self.expanded.lines.clear();
        self.expanded.unused.clear();
        self.slots.clear();
        (self.collect_at, self.clock, self.has_fences) = (FEWEST_COLLECTED, 1, has_fences);
    }

    /// Adds a slot for one more resident block, and returns its index.
    pub(crate) fn add_slot(&mut self, warps: usize) -> usize {
        self.slots
            .push(BlockSlot { warps: vec![WarpHistory::default(); warps], ..BlockSlot::default() });
        self.slots.len() - 1
    }

    /// Gives `slot` to the block with the linear index `block`. `now` is the slot's logical time,
    /// which runs on from one block to the next.
    pub(crate) fn start(&mut self, slot: usize, block: u64, now: u64) {
        let slot = &mut self.slots[slot];
        (slot.block, slot.start) = ((block as u32).wrapping_add(1), now);
        (slot.acquired, slot.acquired_by_all) = Default::default();
        for past in &mut slot.warps {
            (past.acquired, past.locked) = Default::default();
            if self.has_fences {
                past.unreleased.iter_mut().for_each(VecDeque::clear);
            }
        }
    }

    /// Records an access by the lanes of `mask`. Returns the index of its event, and the event.
    #[inline(always)]
    pub(crate) fn record(
        &mut self,
        actor: ResidentWarp,
        order: &BlockOrder,
        accessor: u32,
        mask: Mask,
        unchanged: Mask,
    ) -> (u32, Event) {
        let slot = &mut self.slots[actor.slot];
        let past = &mut slot.warps[actor.warp];
        let mut event = Event {
            accessor,
            block: slot.block,
            warp: actor.warp as u8,
            time: (order.now - slot.start) as u32,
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

    /// The slot's logical time at `event`, which must belong to the same block as `actor`.
    pub(crate) fn time(&self, actor: ResidentWarp, event: &Event) -> u64 {
        self.slots[actor.slot].start + u64::from(event.time)
    }

    pub(crate) fn acquired(&self, actor: ResidentWarp) -> Clocks {
        let slot = &self.slots[actor.slot];
        later(slot.warps[actor.warp].acquired, slot.acquired_by_all)
    }

    pub(crate) fn acquire(&mut self, actor: ResidentWarp, clocks: Clocks) {
        let slot = &mut self.slots[actor.slot];
        slot.acquired = later(slot.acquired, clocks);
        slot.warps[actor.warp].acquired = later(slot.warps[actor.warp].acquired, clocks);
    }

    /// Notes that a warp has read a flag in shared memory. Any warp of the block may have set that
    /// flag just now, so the reader acquires the current clock within the block, and whatever those
    /// warps have acquired from other blocks.
    pub(crate) fn acquire_in_block(&mut self, actor: ResidentWarp) {
        self.acquire(actor, [self.clock, self.slots[actor.slot].acquired[1]]);
    }

    pub(crate) fn pass_barrier(&mut self, slot: usize) {
        self.slots[slot].acquired_by_all = self.slots[slot].acquired;
    }

    /// Handles a fence. It releases the warp's own accesses, and also those of the block's other
    /// warps that are ordered before it by a barrier or by an earlier fence and flag.
    pub(crate) fn release(&mut self, actor: ResidentWarp, order: &BlockOrder, scope: Scope) {
        self.clock = (self.clock + 1).min(NEVER - 1);
        let [acquired, _] = self.acquired(actor);
        let BlockSlot { start, warps, .. } = &mut self.slots[actor.slot];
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

    /// Notes a fence by the lanes of `mask`. A lane needs one after taking a lock, or the accesses
    /// that the lock protects could take effect before it is held.
    pub(crate) fn fence_locks(&mut self, actor: ResidentWarp, mask: Mask, scope: Scope) {
        let fenced = &mut self.slots[actor.slot].warps[actor.warp].fenced;
        fenced.iter_mut().take(scope as usize + 1).for_each(|fenced| *fenced |= mask);
    }

    /// Updates the locks after the lanes of `mask` have changed the words at their addresses. A
    /// lane that changed the lock that it holds gives it up. Otherwise, if `locks` is set, the lane
    /// takes the word as its lock.
    #[inline]
    pub(crate) fn change(
        &mut self,
        actor: ResidentWarp,
        mask: Mask,
        locks: bool,
        address: impl Fn(usize) -> u64,
    ) {
        let past = &mut self.slots[actor.slot].warps[actor.warp];
        for lane in lanes(if locks { mask } else { mask & past.locked }) {
            if past.locked & 1 << lane != 0 && past.locks[lane] == address(lane) {
                past.locked &= !(1 << lane);
            } else if locks {
                (past.locks[lane], past.locked) = (address(lane), past.locked | 1 << lane);
                past.fenced = past.fenced.map(|fenced| fenced & !(1 << lane));
            }
        }
    }

    /// Roughly how many bytes the history takes.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.events[..]) + size_of_val(&self.expanded.lines[..])
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.events.len() >= self.collect_at && self.unused.is_empty()
    }

    /// Frees the events that none of `shadows` refers to, so that `record` can reuse them. Returns
    /// false if there is still no room for another event.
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
        for past in self.slots.iter_mut().flat_map(|slot| &mut slot.warps) {
            past.recent = Default::default();
            past.unreleased
                .iter_mut()
                .for_each(|queue| queue.retain(|&index| is_live[index as usize]));
        }
        self.unused
            .extend((0..is_live.len() as u32).rev().filter(|&index| !is_live[index as usize]));
        // A collection scans every event and mark. Put the next one off in proportion, so that the
        // cost for each new event stays small.
        let live = self.events.len() - self.unused.len();
        self.collect_at = (live + live.max(marks / 32)).clamp(FEWEST_COLLECTED, MOST_EVENTS);
        !self.is_full()
    }
}
