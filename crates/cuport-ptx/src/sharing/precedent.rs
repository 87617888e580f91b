//! What became of one element in an access. Its neighbours mostly have a like past, and so a like future.

use super::shadow::{Mark, Marks};
use crate::registers::{LANES, Mask};

#[derive(Clone, Copy)]
pub(super) struct Precedent {
    pub(super) outline: u64,
    /// For each new mark, bit masks that pick the old write, the other old mark, or the access's own.
    picks: [[Mark; 3]; 2],
}

impl Precedent {
    /// No element has this outline.
    pub(super) const NONE: Self = Self { outline: u64::MAX, picks: [[0; 3]; 2] };

    /// All that decides an element's future: its two events, whether each had this lane, and whether
    /// this lane changes memory.
    #[inline(always)]
    pub(super) fn outline(write: Mark, other: Mark, lane: usize, unchanged: Mask) -> u64 {
        let of = |mark: Mark| {
            u64::from(mark / LANES as Mark) << 1
                | u64::from(mark != 0 && mark as usize % LANES != lane)
        };
        of(write) << 32 | of(other) << 1 | u64::from(unchanged >> lane & 1)
    }

    #[inline(always)]
    pub(super) fn new(outline: u64, choices: [Mark; 3], after: Marks) -> Self {
        let pick = |kept: Mark| {
            choices.map(|choice| Mark::from(choice == kept && kept != 0).wrapping_neg())
        };
        Self { outline, picks: after.map(pick) }
    }

    #[inline(always)]
    pub(super) fn apply(&self, write: Mark, other: Mark, own: Mark) -> Marks {
        self.picks.map(|picks| write & picks[0] | other & picks[1] | own & picks[2])
    }
}
