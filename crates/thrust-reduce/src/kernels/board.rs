//! How the blocks of a `reduce_by_key` launch work together, through messages in global memory.
//!
//! Each block draws tickets. The block with the first ticket is the clerk, and every other ticket
//! stands for a tile. A block posts the [`Stretch`] of its tile. The clerk adds these up in order,
//! and posts for each tile what lies before it. A block thus waits only for blocks that have already
//! started, however few of them fit on the GPU at once.

use cuport_kernel::{Flat, Global, Thread};

use super::stretch::{Stretch, WarpTotals};
use super::{BLOCK, identity};
use crate::numbers::Value;

/// The low bits of each word of a message, which hold its contents. The other bits hold the epoch,
/// which is the number of the call that posted the message.
const CONTENT_BITS: u32 = 52;
const CONTENT: u64 = (1 << CONTENT_BITS) - 1;
pub(crate) const EPOCHS: u64 = 1 << (64 - CONTENT_BITS);
/// The bits that hold a count of runs. No GPU has room for more items than they can count.
const COUNT_BITS: u32 = 2 * CONTENT_BITS - 64;
/// The clerk counts this many runs for a tile that has not been posted. `BLOCK` tiles have fewer, so
/// a sum shows whether it is complete.
const MISSING: u32 = 1 << 22;

/// A count of runs, and the value of the open run. The first word has the count and the value's high
/// bits, and the second has its low bits. PTX's memory model takes the words of a vector for separate
/// accesses, so each word carries the epoch. A call posts a message once, and so it is whole if both do.
#[derive(Debug, Clone, Copy, Flat)]
#[repr(C, align(16))]
pub(crate) struct Message {
    words: [u64; 2],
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
    /// This launch's epoch, shifted into the upper bits. A word with other upper bits is
    /// left over from an earlier call.
    epoch: u64,
}

impl<'a> Board<'a> {
    #[inline(always)]
    pub(super) fn new(messages: &'a [Global<Message>], tiles: u32, epoch: u64) -> Self {
        Self { messages, tiles, epoch: epoch << CONTENT_BITS }
    }

    /// Draws a block's first ticket. The first block to do so restarts the counter for this epoch.
    #[inline(always)]
    pub(super) fn first_ticket(self) -> u32 {
        self.messages[0].words[0].atomic_max(self.epoch);
        self.ticket()
    }

    /// Draws a ticket. Ticket `n` stands for tile `n - 1`, if there is such a tile.
    #[inline(always)]
    pub(super) fn ticket(self) -> u32 {
        self.messages[0].words[0].atomic_add(1) as u32
    }

    #[inline(always)]
    fn write<V: Value>(self, index: u32, runs: u64, open: V) {
        let value = open.to_word();
        let words = [value >> CONTENT_BITS << COUNT_BITS | runs, value & CONTENT];
        self.messages[index as usize]
            .store_each_relaxed(Message { words: words.map(|word| self.epoch | word) });
    }

    /// The count and the value of `message`, if this launch has posted it.
    #[inline(always)]
    fn read<V: Value>(self, message: &Global<Message>) -> Option<(u64, V)> {
        let [first, second] = message.load_each_relaxed().words.map(|word| word ^ self.epoch);
        let value = V::from_word(first >> COUNT_BITS << CONTENT_BITS | second);
        (first | second <= CONTENT).then_some((first & ((1 << COUNT_BITS) - 1), value))
    }

    #[inline(always)]
    pub(super) fn post<V: Value, const OP: usize>(self, ticket: u32, tile: Stretch<V, OP>) {
        self.write(ticket, tile.runs.into(), tile.open);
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
            if let Some(posted) = self.read(sum) {
                return posted;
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
                let message = || self.read(&self.messages[ticket as usize]);
                let posted = if own.runs == MISSING { message() } else { None };
                if let Some((runs, open)) = posted {
                    own = Stretch { runs: runs as u32, open };
                }
                if !t.sync_threads_or(posted.is_some()) {
                    continue;
                }
                let through = t.warp().scan(own, Stretch::then).own();
                let [before, all] = through.across_block(t, totals);
                let earlier = Stretch { runs: 0, open };
                let (through, all) = (earlier.then(before.then(through)), earlier.then(all));
                if !is_done && through.runs < MISSING {
                    self.write(self.tiles + ticket, runs + u64::from(through.runs), through.open);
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
