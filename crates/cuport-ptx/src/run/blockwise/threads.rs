//! A set of a block's threads.

use std::ops::Range;

use crate::registers::{ALL, LANES, Mask, Registers};

pub(super) const MOST_WARPS: usize = 32;

#[derive(Clone, Default)]
pub(super) struct Threads {
    pub(super) masks: [Mask; MOST_WARPS],
    /// A bit for each warp whose mask is not zero.
    warps: u32,
}

impl Threads {
    pub(super) const NONE: Self = Self { masks: [0; _], warps: 0 };

    pub(super) fn first(count: usize) -> Self {
        let mask =
            |warp: usize| ALL.unbounded_shr(((warp + 1) * LANES).saturating_sub(count) as u32);
        Self {
            masks: std::array::from_fn(mask),
            warps: u32::MAX >> (MOST_WARPS - count.div_ceil(LANES)),
        }
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.warps == 0
    }

    /// From the first warp that has threads to the last.
    #[inline(always)]
    pub(super) fn warps(&self) -> Range<usize> {
        self.warps.trailing_zeros() as usize % MOST_WARPS
            ..MOST_WARPS - self.warps.leading_zeros() as usize
    }

    /// Each warp that has threads, and its mask.
    #[inline(always)]
    pub(super) fn each(&self) -> impl Iterator<Item = (usize, Mask)> {
        crate::registers::lanes(self.warps).map(|warp| (warp, self.masks[warp]))
    }

    #[inline(always)]
    pub(super) fn set(&mut self, warp: usize, mask: Mask) {
        self.masks[warp] = mask;
        self.warps = self.warps & !(1 << warp) | u32::from(mask != 0) << warp;
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: &Self) {
        self.masks.iter_mut().zip(&other.masks).for_each(|(own, other)| *own |= other);
        self.warps |= other.warps;
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, other: &Self) {
        other.each().for_each(|(warp, mask)| self.set(warp, self.masks[warp] & !mask));
    }

    #[inline(always)]
    pub(super) fn contains(&self, other: &Self) -> bool {
        self.all_zero(other, |own, other| other & !own)
    }

    #[inline(always)]
    pub(super) fn equals(&self, other: &Self) -> bool {
        self.warps == other.warps && self.all_zero(other, |own, other| own ^ other)
    }

    /// Whether `combine` gives zero for the masks of each warp that `other` has.
    #[inline(always)]
    fn all_zero(&self, other: &Self, combine: impl Fn(Mask, Mask) -> Mask) -> bool {
        let union = |warps: Range<usize>| {
            warps.fold(0, |all, warp| all | combine(self.masks[warp], other.masks[warp]))
        };
        // Most blocks have no more warps than one vector holds.
        union(0..8) == 0 && (other.warps >> 8 == 0 || union(8..MOST_WARPS) == 0)
    }

    /// The value of a predicate, if it is the same in all of them.
    #[inline(always)]
    pub(super) fn agree(
        &self,
        registers: &[Registers],
        (row, negation): (u32, Mask),
    ) -> Option<bool> {
        let (mut chosen, mut rest) = (0, 0);
        for (warp, mask) in self.each() {
            let holds = registers[warp].predicates[row as usize] ^ negation;
            (chosen, rest) = (chosen | mask & holds, rest | mask & !holds);
            if chosen != 0 && rest != 0 {
                return None;
            }
        }
        Some(rest == 0)
    }

    /// Sets `sides` to those for which a predicate holds, and to the others.
    #[inline(always)]
    pub(super) fn split(
        &self,
        registers: &[Registers],
        (row, negation): (u32, Mask),
        sides: &mut [Self; 2],
    ) {
        let [chosen, rest] = sides;
        let mut warps = [0; 2];
        for (warp, registers) in registers.iter().enumerate().take(MOST_WARPS) {
            let (mask, holds) = (self.masks[warp], registers.predicates[row as usize] ^ negation);
            (chosen.masks[warp], rest.masks[warp]) = (mask & holds, mask & !holds);
            warps[0] |= u32::from(mask & holds != 0) << warp;
            warps[1] |= u32::from(mask & !holds != 0) << warp;
        }
        [chosen.warps, rest.warps] = warps;
    }
}
