//! How the blocks of a `reduce_by_key` launch work together, through messages in global memory.
//!
//! Each block draws tickets. The block with the first ticket is the clerk, and every other ticket
//! stands for a tile. A block posts the [`Stretch`] of its tile. The clerk adds these up in order,
//! and posts for each tile what lies before it. A block thus waits only for blocks that have already
//! started, however few of them fit on the GPU at once.

use cuport_kernel::{Flat, Global, Thread};

use super::stretch::{Stretch, WarpTotals};
use super::{BLOCK, WARP, identity};
use crate::numbers::Value;

/// The low bits of a message's status, which hold a count of runs. The other bits hold the epoch,
/// which is the number of the call that posted the message.
const COUNT_BITS: u32 = 44;
const COUNT: u64 = (1 << COUNT_BITS) - 1;
pub(crate) const EPOCHS: u64 = 1 << (64 - COUNT_BITS);
/// The clerk counts this many runs for a tile that has not been posted. `BLOCK` tiles have fewer, so
/// a sum shows whether it is complete.
const MISSING: u32 = 1 << 22;

/// A count of runs with its epoch, and the value of the open run. It is read and written in one
/// 16-byte access, so a reader never sees half of a message.
#[derive(Debug, Clone, Copy, Flat)]
#[repr(C, align(16))]
pub(crate) struct Message {
    status: u64,
    value: u64,
}

/// The number of messages that a launch needs: two for each tile, and one that counts the tickets.
pub(crate) fn messages_for(tiles: usize) -> usize {
    2 * tiles + 1
}

/// The messages of one launch: the counter of tickets, the stretch of each tile, and then the sum
/// of the stretches through each tile.
#[derive(Clone, Copy)]
pub(super) struct Board<'a> {
    messages: &'a [Global<Message>],
    tiles: u32,
    /// This launch's epoch, shifted into the upper bits of a status. A message with other upper
    /// bits is left over from an earlier call.
    epoch: u64,
}

impl<'a> Board<'a> {
    #[inline(always)]
    pub(super) fn new(messages: &'a [Global<Message>], tiles: u32, epoch: u64) -> Self {
        Self { messages, tiles, epoch: epoch << COUNT_BITS }
    }

    /// Draws a block's first ticket. The first block to do so restarts the counter for this epoch.
    #[inline(always)]
    pub(super) fn first_ticket(self) -> u32 {
        self.messages[0].status.atomic_max(self.epoch);
        self.ticket()
    }

    /// Draws a ticket. Ticket `n` stands for tile `n - 1`, if there is such a tile.
    #[inline(always)]
    pub(super) fn ticket(self) -> u32 {
        self.messages[0].status.atomic_add(1) as u32
    }

    #[inline(always)]
    fn message<V: Value>(self, runs: u64, open: V) -> Message {
        Message { status: self.epoch | runs, value: open.to_word() }
    }

    #[inline(always)]
    fn is_posted(self, message: Message) -> bool {
        message.status & !COUNT == self.epoch
    }

    #[inline(always)]
    pub(super) fn post<V: Value, const OP: usize>(self, ticket: u32, tile: Stretch<V, OP>) {
        self.messages[ticket as usize].store_relaxed(self.message(tile.runs.into(), tile.open));
    }

    /// Waits for the number of runs that end before the tile of `ticket`, and the value of the run
    /// that is open at its start.
    #[inline(always)]
    pub(super) fn before<V: Value, const OP: usize>(self, ticket: u32) -> (u64, V) {
        if ticket == 1 {
            return (0, identity::<V, OP>());
        }
        let sum = &self.messages[(self.tiles + ticket - 1) as usize];
        loop {
            let message = sum.load_relaxed();
            if self.is_posted(message) {
                return (message.status & COUNT, V::from_word(message.value));
            }
        }
    }

    /// Does the clerk's work, for `BLOCK` tiles at a time, and returns the number of all runs.
    #[inline(always)]
    pub(super) fn add_up<V: Value, const OP: usize>(self, t: Thread, totals: WarpTotals<V>) -> u64 {
        let (mut runs, mut open) = (0, identity::<V, OP>());
        for batch in 0..self.tiles.div_ceil(BLOCK as u32) {
            let ticket = 1 + batch * BLOCK as u32 + t.thread_idx().x;
            let mut is_done = ticket > self.tiles;
            let mut own = Stretch::<V, OP>::empty();
            own.runs = if is_done { 0 } else { MISSING };
            // Each sum is posted as soon as it is complete, because a later tile of this batch may
            // not be drawn until a block has got its answer.
            loop {
                if own.runs == MISSING {
                    let message = self.messages[ticket as usize].load_relaxed();
                    if self.is_posted(message) {
                        own = Stretch {
                            runs: message.status as u32,
                            open: V::from_word(message.value),
                        };
                    }
                }
                let through = own.through_lane::<WARP>(t);
                t.sync_threads();
                let [before, all] = through.across_block(t, totals);
                let earlier = Stretch { runs: 0, open };
                let (through, all) = (earlier.then(before.then(through)), earlier.then(all));
                if !is_done && through.runs < MISSING {
                    let sum = self.message(runs + u64::from(through.runs), through.open);
                    self.messages[(self.tiles + ticket) as usize].store_relaxed(sum);
                    is_done = true;
                }
                if all.runs < MISSING {
                    (runs, open) = (runs + u64::from(all.runs), all.open);
                    break;
                }
            }
        }
        runs
    }
}
