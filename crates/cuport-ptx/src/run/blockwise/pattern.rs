//! How the addresses of one access lie relative to each other, for all threads of a block.
//!
//! An instruction mostly has the same pattern each time, only moved: its addresses are affine in the thread's
//! index, or are so row by row. The access is then checked as one range, and its segments are known already.

use std::ops::Range;

use super::claims::{Grain, Segment};
use super::threads::Threads;
use super::{Doubt, ensure};
use crate::affine::Form;
use crate::program::Transfer;
use crate::registers::{ALL, Bank, LANES, Mask, Registers, Value, union};
use crate::run::offsets::Offsets;
use crate::vectors::vectorised;

#[derive(Default)]
pub(super) struct Pattern {
    /// The threads whose addresses it has.
    pub(super) threads: Threads,
    /// For each warp, the offsets from the lowest address.
    pub(super) warps: Vec<Offsets>,
    /// The bytes from the lowest address to the end of the highest access.
    pub(super) size: u64,
    /// Whether the addresses are the same in every block.
    pub(super) is_lasting: bool,
    /// If they were affine, their slopes, and how far the lowest lies from the base of thread (0, 0, 0).
    pub(super) form: Option<Form>,
    segments: Vec<Segment>,
    /// The threads and the place within a line that `segments` are for.
    segmented: Option<(Threads, usize)>,
}

impl Pattern {
    /// The lowest address and that of the first thread, if the addresses of `active` have this pattern. `form` is
    /// that of the base's row.
    #[inline(always)]
    pub(super) fn place(
        &self,
        transfer: &Transfer,
        form: Option<&Form>,
        registers: &[Registers],
        active: &Threads,
    ) -> Option<[u64; 2]> {
        let (warp, mask) = active.each().next().filter(|_| self.threads.contains(active))?;
        let lane = mask.trailing_zeros() as usize % LANES;
        let above = u64::from(self.warps[warp].of[lane]);
        if let Some(form) = form {
            let lowest = self
                .form
                .as_ref()
                .filter(|own| own.is_parallel_to(form))?
                .start
                .wrapping_add(form.start);
            let cut = |address: u64| {
                if transfer.base.bank == Bank::Wide { address } else { address as u32 as u64 }
            };
            return Some([cut(lowest), cut(lowest.wrapping_add(above))]);
        }
        let lead = transfer.address(&registers[warp], lane);
        let lowest = lead.wrapping_sub(above);
        (self.is_lasting || self.matches(transfer, lowest, registers, active).is_some())
            .then_some([lowest, lead])
    }

    #[inline(always)]
    fn matches(
        &self,
        transfer: &Transfer,
        lowest: u64,
        registers: &[Registers],
        active: &Threads,
    ) -> Option<()> {
        let (anchor, row) = (lowest.wrapping_sub(transfer.offset), transfer.base.index);
        macro_rules! compare {
            ($type:ty) => {
                for (warp, mask) in active.each() {
                    let (bases, of) = (<$type>::row(&registers[warp], row), &self.warps[warp].of);
                    let difference =
                        |lane: usize| bases[lane].wrapping_sub(of[lane].into()) ^ anchor as $type;
                    let is_same = union(difference) == 0
                        || (mask != ALL && bool::collect(|lane| difference(lane) != 0) & mask == 0);
                    is_same.then_some(())?;
                }
            };
        }
        vectorised!({
            match transfer.base.bank {
                Bank::Wide => compare!(u64),
                _ => compare!(u32),
            }
            Some(())
        })
    }

    /// Takes the pattern of those of `active` whose accesses are aligned and within `span`, and returns their lowest
    /// address. It fails unless the first thread is among them.
    #[inline(always)]
    pub(super) fn learn(
        &mut self,
        transfer: &Transfer,
        registers: &[Registers],
        active: &Threads,
        span: Range<u64>,
    ) -> Result<u64, Doubt> {
        let (size, mut least, mut most) = (transfer.size(), [u32::MAX; LANES], [0; LANES]);
        ensure(span.end - span.start <= 1 << 30)?;
        (self.threads, self.segmented) = Default::default();
        self.warps.resize(registers.len(), Offsets::side_by_side(1, 0));
        for (warp, mask) in active.each() {
            let lead = transfer.address(&registers[warp], mask.trailing_zeros() as usize % LANES);
            if lead < span.start || lead.saturating_add(size) > span.end || lead & (size - 1) != 0 {
                ensure(!self.threads.is_empty())?;
                continue;
            }
            let offsets = Offsets::gather(transfer, &registers[warp], (mask, lead), span.clone());
            least = u32::collect(|lane| least[lane].min(offsets.of[lane]));
            most = u32::collect(|lane| most[lane].max(offsets.of[lane]));
            self.threads.set(warp, offsets.mask);
            self.warps[warp] = offsets;
        }
        let (least, most) =
            (least.into_iter().fold(u32::MAX, u32::min), most.into_iter().fold(0, u32::max));
        for (warp, _) in self.threads.each() {
            self.warps[warp].of.iter_mut().for_each(|offset| *offset -= least);
        }
        self.size = u64::from(most - least) + size;
        Ok(span.start + u64::from(least))
    }

    /// The offsets of one warp, for a move to or from the memory that starts at the lowest address.
    #[inline(always)]
    pub(super) fn offsets(&mut self, warp: usize, mask: Mask) -> &Offsets {
        self.warps[warp].mask = mask;
        &self.warps[warp]
    }

    /// The segments of an access by `active` whose lowest offset is `origin`, and the line from which they count.
    #[inline(always)]
    pub(super) fn segments(
        &mut self,
        size: usize,
        active: &Threads,
        origin: usize,
        grain: Grain,
    ) -> Result<(&[Segment], usize), Doubt> {
        let (line, within) =
            ((origin / LANES) >> grain.shift, origin & ((LANES << grain.shift) - 1));
        if !self
            .segmented
            .as_ref()
            .is_some_and(|(threads, own)| *own == within && threads.equals(active))
        {
            self.segments.clear();
            for (warp, mask) in active.each() {
                grain.divide(
                    &Offsets { origin: within, mask, ..self.warps[warp] },
                    size,
                    warp,
                    &mut self.segments,
                )?;
            }
            self.segmented = Some((active.clone(), within));
        }
        Ok((&self.segments, line))
    }
}
