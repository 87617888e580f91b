//! What the lanes of a warp do together. A lane is one of the 32 threads of a warp.

use crate::machine::{self, Handle, Shuffle};
use crate::{AtomicInteger, Cell, Plain, Writable};

/// The number of lanes in a warp.
pub const WARP: u32 = 32;

/// A set of lanes (threads) of one warp. Each warp operation waits until all of these lanes that
/// have not ended call it too.
///
/// In a shuffle, each lane reads the value of a source lane. A lane gets its own value back if the
/// source would lie outside its [segment](Self::segments), and an arbitrary value if the source
/// does not take part.
#[derive(Clone, Copy)]
pub struct Warp<'a> {
    pub(crate) thread: Handle<'a>,
    pub(crate) members: u32,
    pub(crate) width: u32,
}

macro_rules! shuffles {
    ($($(#[$about:meta])* $name:ident($which:ident) = $mode:ident;)*) => {$(
        $(#[$about])*
        #[inline(always)]
        #[track_caller]
        pub fn $name<T: Plain>(self, value: T, $which: u32) -> T {
            machine::here();
            machine::map_words(
                value,
                #[inline(always)]
                |word| self.thread.shuffle(self.members, Shuffle::$mode, word, $which, self.width),
            )
        }
    )*};
}

impl Warp<'_> {
    /// The mask that has a bit set for each of these lanes.
    #[inline(always)]
    pub fn members(self) -> u32 {
        self.members
    }

    /// The same lanes, with the warp divided into segments of `width` lanes that shuffles stay
    /// within. It panics unless `width` is a power of two up to 32.
    #[inline(always)]
    #[track_caller]
    pub fn segments(self, width: u32) -> Self {
        assert!(
            width.is_power_of_two() && width <= WARP,
            "a segment has 1, 2, 4, 8, 16 or 32 lanes"
        );
        Self { width, ..self }
    }

    /// `__syncwarp`.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        machine::here();
        self.thread.sync_lanes(self.members);
    }

    /// Returns `condition`, and keeps only the lanes that have the same. It is for the condition of an
    /// `if` or a `while` in which lanes work together.
    #[inline(always)]
    #[track_caller]
    pub fn branch(&mut self, condition: bool) -> bool {
        let votes = self.ballot(condition);
        self.members &= if condition { votes } else { !votes };
        condition
    }

    /// Writes `value` in step, as a warp of an old GPU did: when all the lanes have made their earlier
    /// reads, and before any makes a later one.
    #[inline(always)]
    #[track_caller]
    pub fn store<T: Plain>(self, cell: &Cell<T, impl Writable>, value: T) {
        self.sync();
        cell.store_relaxed(value);
        self.sync();
    }

    shuffles! {
        /// `__shfl_sync`: the value of `lane`.
        shuffle(lane) = Index;
        /// `__shfl_up_sync`: the value of the lane that is `distance` before this one.
        shuffle_up(distance) = Up;
        /// `__shfl_down_sync`: the value of the lane that is `distance` after this one.
        shuffle_down(distance) = Down;
        /// `__shfl_xor_sync`: the value of the lane whose number differs in `bits`.
        shuffle_xor(bits) = Xor;
    }

    /// `__ballot_sync`: a bit for each lane for which `vote` holds.
    #[inline(always)]
    #[track_caller]
    pub fn ballot(self, vote: bool) -> u32 {
        machine::here();
        self.thread.ballot(self.members, vote)
    }

    /// `__any_sync`.
    #[inline(always)]
    #[track_caller]
    pub fn any(self, vote: bool) -> bool {
        machine::here();
        self.thread.any(self.members, vote)
    }

    /// `__all_sync`.
    #[inline(always)]
    #[track_caller]
    pub fn all(self, vote: bool) -> bool {
        !self.any(!vote)
    }

    /// `__match_any_sync`: a bit for each lane that has the same `value` as this one.
    #[inline(always)]
    #[track_caller]
    pub fn match_any<T: AtomicInteger>(self, value: T) -> u32 {
        machine::here();
        self.thread.matching::<T>(self.members, value.cuport_word())
    }

    /// `__match_all_sync`: whether all lanes have the same `value`.
    #[inline(always)]
    #[track_caller]
    pub fn match_all<T: AtomicInteger>(self, value: T) -> bool {
        self.match_any(value) == self.ballot(true)
    }
}
