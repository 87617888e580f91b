//! Elements that come in any order, as those do that are appended at an atomic counter.

use std::collections::HashMap;

use crate::Element;

/// More ranges than these are joined to their neighbours, to keep a snapshot short.
const MOST_RANGES: usize = 16;
pub(super) const WHOLE: [u64; 2] = [0, u64::MAX];

fn hashes(bytes: &[u8], element: &Element) -> Vec<u64> {
    let numbers = element.numbers();
    let hash = |item: &[u8]| {
        numbers.iter().fold(1, |hash: u64, &(offset, number)| {
            let product = (hash ^ number.bits(&item[offset..])).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (product ^ product >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9)
        })
    };
    bytes.chunks_exact(element.size() as usize).map(hash).collect()
}

/// The shortest ranges in which `other` has the elements of `plain` in another order.
pub(super) fn shuffled(plain: &[u8], other: &[u8], element: &Element) -> Vec<[u64; 2]> {
    let [plain, other] = [plain, other].map(|bytes| hashes(bytes, element));
    // The two have had the same elements so far wherever the sums of their hashes meet.
    let (mut ranges, mut start, mut gap) = (Vec::new(), 0, 0_u64);
    for (end, (a, b)) in (1..).zip(plain.iter().zip(&other)) {
        gap = gap.wrapping_add(a.wrapping_sub(*b));
        if gap == 0 {
            ranges.extend((end - start > 1).then_some([start, end]));
            start = end;
        }
    }
    // If values repeat, the sums also meet by chance, and the ranges cannot be trusted. One value
    // may repeat, since it fills the places that are unused.
    let mut counts = HashMap::<u64, u32>::new();
    plain.iter().for_each(|&hash| *counts.entry(hash).or_default() += 1);
    let has_repeats = counts.values().filter(|&&count| count > 1).count() > 1;
    if has_repeats && !ranges.is_empty() { vec![WHOLE] } else { ranges }
}

/// Sorts `ranges`, and joins those that overlap.
pub(super) fn joined(mut ranges: Vec<[u64; 2]>) -> Vec<[u64; 2]> {
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let overlaps = next[0] < kept[1];
        kept[1] = if overlaps { kept[1].max(next[1]) } else { kept[1] };
        overlaps
    });
    let groups = ranges.chunks(ranges.len().div_ceil(MOST_RANGES).max(1));
    groups.map(|group| [group[0][0], group[group.len() - 1][1]]).collect()
}
