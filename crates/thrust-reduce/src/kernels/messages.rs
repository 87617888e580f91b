//! How the block of a tile learns two things about the tiles before it: how many runs end in them,
//! and the value of the run that they leave open.
//!
//! Blocks exchange these two numbers as messages in global memory. Each tile posts a message about
//! its own items. Every 32 consecutive tiles form a group, and the first tile of a group posts two
//! more: one about the whole previous group, and one about all earlier tiles. A tile therefore
//! needs only a fixed set of messages, and the lanes of one warp wait for them in parallel.

use cuport_kernel::{Flat, Global, Thread};

use super::{SUM, WARP, across_warp, combine, identity};
use crate::numbers::Value;

/// The number of groups, counting back from a tile's own, for which it reads the message of each
/// tile. The messages that sum up such recent groups are posted too late to be worth waiting for.
const NEAR: usize = 3;
/// The low bits of a message's status, which hold a count of runs. The other bits hold the epoch,
/// which is the number of the call that posted the message.
const COUNT_BITS: u32 = 44;
const COUNT: u64 = (1 << COUNT_BITS) - 1;
pub(crate) const EPOCHS: u64 = 1 << (64 - COUNT_BITS);

/// A `Stretch` with its epoch. It is read and written in one 16-byte access, so a reader never sees
/// half of a message.
#[derive(Debug, Clone, Copy, Flat)]
#[repr(C, align(16))]
pub(crate) struct Message {
    status: u64,
    value: u64,
}

/// The number of messages that a launch needs: one for each tile, and two for each whole group.
pub(crate) fn messages_for(tiles: usize) -> usize {
    tiles + 2 * (tiles / WARP)
}

/// A summary of consecutive items: the number of runs that end among them, and the combined value
/// of the items after the last of those ends.
#[derive(Clone, Copy)]
pub(super) struct Stretch<V> {
    pub(super) runs: u64,
    pub(super) open: V,
}

/// The array in which the blocks of one launch post their messages. The messages of the tiles come
/// first, then those of the groups, and then those about all tiles up to the end of each group.
#[derive(Clone, Copy)]
pub(super) struct Board<'a> {
    t: Thread<'a>,
    messages: &'a [Global<Message>],
    /// This launch's epoch, shifted into the upper bits of a status. A message with other upper
    /// bits is left over from an earlier call.
    epoch: u64,
}

impl<'a> Board<'a> {
    #[inline(always)]
    pub(super) fn new(t: Thread<'a>, messages: &'a [Global<Message>], epoch: u64) -> Self {
        Self { t, messages, epoch: epoch << COUNT_BITS }
    }

    #[inline(always)]
    fn message<V: Value>(self, stretch: Stretch<V>) -> Message {
        Message { status: self.epoch | stretch.runs, value: stretch.open.to_word() }
    }

    #[inline(always)]
    pub(super) fn post<V: Value>(self, index: u32, stretch: Stretch<V>) {
        self.messages[index as usize].store_relaxed(self.message(stretch));
    }

    /// Sums up all tiles before this block's own. A whole warp calls it.
    ///
    /// It reads a message for each tile of the `NEAR` latest groups, one for each of the 31 groups
    /// before those, and one for everything earlier.
    #[inline(always)]
    pub(super) fn look_back<V: Value, const OP: usize>(self) -> Stretch<V> {
        const GROUP: u32 = WARP as u32;
        let (lane, own, tiles) =
            (self.t.thread_idx().x % GROUP, self.t.block_idx().x, self.t.grid_dim().x);
        let (group, of_groups, up_to_groups) = (own / GROUP, tiles, tiles + tiles / GROUP);
        // If `back` reaches before the first group, the subtraction wraps to a huge index, which
        // fails the test against `own`.
        let of_tile = |back: u32| {
            let tile = (group * GROUP + GROUP - 1 - lane).wrapping_sub(back * GROUP);
            (tile < own).then_some(tile)
        };
        let leads = own > 0 && own.is_multiple_of(GROUP);
        if leads {
            let last = self.gather::<V, OP, 1>([of_tile(1)]);
            if lane == 0 {
                self.post(of_groups + group - 1, last);
            }
        }

        let far = group.checked_sub(NEAR as u32 + lane);
        let far = far.map(|far| far + if lane < GROUP - 1 { of_groups } else { up_to_groups });
        let all = self.gather::<V, OP, { NEAR + 1 }>([of_tile(0), of_tile(1), of_tile(2), far]);
        if leads && lane == 0 {
            self.post(up_to_groups + group - 1, all);
        }
        all
    }

    /// Waits for the messages at `sources`, `N` for each lane of the warp, and sums them up. They
    /// go from the latest items to the earliest: first `sources[0]` of every lane, then
    /// `sources[1]`, and so on.
    #[inline(always)]
    fn gather<V: Value, const OP: usize, const N: usize>(
        self,
        sources: [Option<u32>; N],
    ) -> Stretch<V> {
        let (warp, lane) = (self.t.warp(), self.t.thread_idx().x % WARP as u32);
        let mut sum = Stretch { runs: 0, open: identity::<V, OP>() };
        let cells = sources.map(|source| &self.messages[source.unwrap_or(0) as usize]);
        let mut messages = sources
            .map(|source| source.map_or(self.message(sum), |_| Message { status: 0, value: 0 }));
        let is_missing = |message: Message| message.status & !COUNT != self.epoch;
        loop {
            for i in 0..N {
                if is_missing(messages[i]) {
                    messages[i] = cells[i].load_relaxed();
                }
            }
            if !warp.any((0..N).fold(false, |waits, i| waits | is_missing(messages[i]))) {
                break;
            }
        }

        let mut is_open = true;
        for i in 0..N {
            let message = messages[i];
            let ending = warp.ballot(message.status != self.epoch);
            if is_open && ending & ((1 << lane) - 1) == 0 {
                sum.open = combine::<V, OP>(sum.open, V::from_word(message.value));
            }
            sum.runs += message.status & COUNT;
            is_open &= ending == 0;
        }
        Stretch {
            runs: across_warp::<u64, SUM>(warp, sum.runs),
            open: across_warp::<V, OP>(warp, sum.open),
        }
    }
}
