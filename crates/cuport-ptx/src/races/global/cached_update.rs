//! Reuses the result of the race check on one element for the elements that follow it.
//!
//! The elements of one access have mostly been through the same earlier accesses, so the check
//! would update their marks in the same way. A `CachedUpdate` records that update for one element, and
//! applies it to any other that has the same outline.

use super::shadow::{Mark, Marks};
use crate::registers::{LANES, Mask};

#[derive(Clone, Copy)]
pub(crate) struct CachedUpdate {
    pub(crate) outline: u64,
    /// For each of the two new marks, three bit masks that select its source: the old write mark,
    /// the other old mark, or the mark of the current access.
    picks: [[Mark; 3]; 2],
}

impl CachedUpdate {
    /// An update whose outline matches no element.
    pub(crate) const NONE: Self = Self { outline: u64::MAX, picks: [[0; 3]; 2] };

    /// Packs everything that decides how an element's marks are updated: the events of its two
    /// marks, whether each mark has the lane number `lane`, and whether this lane changes memory.
    #[inline(always)]
    pub(crate) fn outline(write: Mark, other: Mark, lane: usize, unchanged: Mask) -> u64 {
        let of = |mark: Mark| {
            u64::from(mark / LANES as Mark) << 1
                | u64::from(mark != 0 && mark as usize % LANES != lane)
        };
        of(write) << 32 | of(other) << 1 | u64::from(unchanged >> lane & 1)
    }

    #[inline(always)]
    pub(crate) fn new(outline: u64, choices: [Mark; 3], after: Marks) -> Self {
        let pick = |kept: Mark| {
            choices.map(|choice| Mark::from(choice == kept && kept != 0).wrapping_neg())
        };
        Self { outline, picks: after.map(pick) }
    }

    #[inline(always)]
    pub(crate) fn apply(&self, write: Mark, other: Mark, own: Mark) -> Marks {
        self.picks.map(|picks| write & picks[0] | other & picks[1] | own & picks[2])
    }
}
