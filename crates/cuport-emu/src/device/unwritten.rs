//! Finds host code that reads what a copy has brought back from unwritten device memory. Such a copy is no fault by
//! itself, since a buffer is often larger than its contents. The reads are told by `cuport/probes.h`.

use std::sync::atomic::{AtomicBool, Ordering};

use cuport_finding::{Finding, FindingKind};
use cuport_ptx::Site;
use rangemap::RangeMap;

use super::Device;
use super::findings::bytes;
use crate::process::Pointer;

/// No more gaps than this are kept, since an array of padded structs has one in each.
const MOST_GAPS: usize = 4096;

static IS_ANY: AtomicBool = AtomicBool::new(false);

/// The host's bytes that have been copied from unwritten memory since the last launch. Each stretch has the site of
/// the copy, and what has to be added to its addresses to get the device's.
#[derive(Default)]
pub(crate) struct UnwrittenCopies(RangeMap<u64, (Site, u64)>);

impl UnwrittenCopies {
    pub(crate) fn are_any() -> bool {
        IS_ANY.load(Ordering::Relaxed)
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
        IS_ANY.store(false, Ordering::Relaxed);
    }
}

impl Device {
    pub(crate) fn note_gaps(&mut self, [to, from]: [u64; 2], size: u64, site: Site) {
        let (gaps, Some(found)) = (&mut self.gaps.0, self.memory.live(from, size)) else { return };
        let start = (from - found.base) as usize;
        gaps.remove(to..to + size);
        found.each_unwritten(start..start + size as usize, &mut |gap| {
            let [first, end] = [gap.start, gap.end].map(|offset| to + (offset - start) as u64);
            if gaps.len() < MOST_GAPS {
                gaps.insert(first..end, (site, from.wrapping_sub(to)));
            }
        });
        IS_ANY.store(!gaps.is_empty(), Ordering::Relaxed);
    }

    /// Called when host code is about to read or to write an element.
    pub(crate) fn check_gap(&mut self, element: Pointer, size: u64, is_write: bool) {
        let range = element.address()..element.address() + size;
        let Some((gap, &(site, shift))) = self.gaps.0.get_key_value(&range.start) else { return };
        // Unwritten memory is all zeros, so anything else has been put there since.
        if is_write || range.end > gap.end || element.bytes(size).iter().any(|&byte| byte != 0) {
            return self.gaps.0.remove(range.start..range.end.min(gap.end));
        }
        let (length, address, here) =
            (gap.end - gap.start, range.start.wrapping_add(shift), self.here());
        let finding = Finding::new(
            FindingKind::UninitializedRead,
            format!(
                "this copy brings back {} that nothing has written, and the host uses them",
                bytes(length)
            ),
            "have the kernel write every element, for which a grid's size has to be rounded up; or clear the memory first",
        );
        let finding =
            self.with_place(finding.with("read here", self.sites.place(here)), "that is", address);
        self.gaps.clear();
        self.report_at(site, finding, Some(address));
    }
}
