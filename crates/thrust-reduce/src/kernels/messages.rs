//! How a tile learns what those before it come to: how many runs ended there, and the value of the
//! run that is still open.
//!
//! Each tile posts those two of itself. The first tile of each 32, a group, also posts them of the
//! group before, and of all tiles before. So a fixed set of messages tells a tile all, and it waits
//! for them side by side.

use cuport_kernel::{Flat, Global, Thread};

use super::{SUM, WARP, across_warp, combine, identity};
use crate::numbers::Value;

/// The groups whose tiles' messages are read singly. Their sums would come too late.
const NEAR: usize = 3;
/// A message's status is the call that it is from, and a count of runs in this many bits.
const COUNT_BITS: u32 = 44;
const COUNT: u64 = (1 << COUNT_BITS) - 1;
pub(crate) const EPOCHS: u64 = 1 << (64 - COUNT_BITS);

/// It is read and written in one 16-byte access.
#[derive(Debug, Clone, Copy, Flat)]
#[repr(C, align(16))]
pub(crate) struct Message {
    status: u64,
    value: u64,
}

/// One for each tile, and two for each group.
pub(crate) fn messages_for(tiles: usize) -> usize {
    tiles + 2 * (tiles / WARP)
}

/// What a stretch of items comes to: the runs that end in it, and the value of those that follow.
#[derive(Clone, Copy)]
pub(super) struct Stretch<V> {
    pub(super) runs: u64,
    pub(super) open: V,
}

/// The messages of one launch.
#[derive(Clone, Copy)]
pub(super) struct Board<'a> {
    t: Thread<'a>,
    messages: &'a [Global<Message>],
    /// The upper bits of a status. Other messages are from earlier calls.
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

    /// A warp sums up all tiles before its own: those of the `NEAR` latest groups singly, 31 groups,
    /// and the rest.
    #[inline(always)]
    pub(super) fn look_back<V: Value, const OP: usize>(self) -> Stretch<V> {
        const GROUP: u32 = WARP as u32;
        let (lane, own, tiles) =
            (self.t.thread_idx().x % GROUP, self.t.block_idx().x, self.t.grid_dim().x);
        let (group, of_groups, up_to_groups) = (own / GROUP, tiles, tiles + tiles / GROUP);
        // A group before the first wraps round to a tile that is not before this one.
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

    /// A warp waits for `N` messages a lane, and sums them up. They are in order, the latest first.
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
