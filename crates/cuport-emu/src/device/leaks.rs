//! Finds device memory that grows with each pass of a loop.
//!
//! Once one line has many live allocations, the program's memory is searched for pointers to them. Those to which none
//! leads are lost. They are reported at the program's end, unless it has freed them after all.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use cuport_finding::{Finding, FindingKind};
use cuport_ptx::{Allocation, Site};

use super::Device;
use super::findings::bytes;
use crate::process::heap;

/// A search is made at this many live allocations, and at each power of it.
const MANY: u64 = 8;
/// Nothing counts as lost if there is more memory to search than this.
const MOST_SEARCHED: u64 = 256 << 20;

#[derive(Default)]
pub(crate) struct Leaks {
    /// For each site, how many of its allocations are live, and the count at its last search.
    live: HashMap<Site, [u64; 2]>,
    lost: Vec<(Site, Vec<u64>)>,
}

/// The host's stacks, static memory and heap blocks, without the emulator's own heap.
fn roots() -> Vec<Range<u64>> {
    let maps = fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let mut roots = Vec::<Range<u64>>::new();
    let here = (&raw const maps) as u64;
    for line in maps.lines() {
        let words = Vec::from_iter(line.split_whitespace());
        let bounds =
            Vec::from_iter(words[0].split('-').filter_map(|it| u64::from_str_radix(it, 16).ok()));
        let (&[start, end], name) = (&bounds[..], words.get(5).copied().unwrap_or_default()) else {
            continue;
        };
        let is_bss = name.is_empty() && roots.last().is_some_and(|it| it.end == start);
        if (start..end).contains(&here) {
            roots.push(here & !7..end);
        } else if words[1] == "rw-p" && (name.starts_with('/') || name == "[stack]" || is_bss) {
            roots.push(start..end);
        }
    }
    roots.extend(heap::blocks());
    roots
}

impl Device {
    fn made_at(&self, site: Site) -> impl Iterator<Item = &Allocation> {
        self.memory.allocations().filter(move |it| it.made == site && it.freed.is_none())
    }

    /// The site's allocations to which no pointer leads, if that is most of them.
    fn lost(&self, site: Site) -> Option<Vec<u64>> {
        let mut lost = BTreeMap::from_iter(self.made_at(site).map(|it| (it.base, it.size)));
        let count = lost.len();
        let span = *lost.first_key_value()?.0..=lost.last_key_value().map(|it| it.0 + it.1)?;
        let mut search = |bytes: &[u8]| {
            for word in bytes
                .as_chunks()
                .0
                .iter()
                .map(|&it| u64::from_le_bytes(it))
                .filter(|it| span.contains(it))
            {
                let holder =
                    lost.range(..=word).next_back().filter(|(base, size)| word - *base <= **size);
                holder.map(|(&base, _)| base).map(|base| lost.remove(&base));
            }
            (2 * lost.len() > count).then_some(())
        };
        let (file, mut room, mut buffer) =
            (File::open("/proc/self/mem").ok()?, MOST_SEARCHED, vec![0; 1 << 16]);
        for root in roots() {
            room = room.checked_sub((root.end - root.start).max(1 << 10))?;
            for start in root.clone().step_by(buffer.len()) {
                let part = &mut buffer[..(root.end - start).min(1 << 16) as usize];
                file.read_exact_at(part, start).map_or(Some(()), |()| search(part))?;
            }
        }
        for found in self.memory.allocations().filter(|it| !it.is_untouched()) {
            room = room.checked_sub(found.bytes().len() as u64)?;
            search(found.bytes())?;
        }
        Some(lost.into_keys().collect())
    }

    /// Called before `site` gets another allocation.
    pub(crate) fn count_allocation(&mut self, site: Site) {
        let [live, searched] = self.leaks.live.entry(site).or_insert([0, 1]);
        *live += 1;
        if *live > *searched * MANY && self.leaks.lost.iter().all(|it| it.0 != site) {
            *searched *= MANY;
            self.leaks.lost.extend(self.lost(site).map(|bases| (site, bases)));
            crate::device::ending::ask_for_check();
        }
    }

    pub(crate) fn count_free(&mut self, site: Site) {
        self.leaks.live.entry(site).and_modify(|[live, _]| *live = live.saturating_sub(1));
    }

    pub(crate) fn report_leaks(&mut self) {
        for (site, bases) in std::mem::take(&mut self.leaks.lost) {
            if bases.iter().all(|&base| self.memory.live(base, 1).is_some()) {
                let (count, size) = self
                    .made_at(site)
                    .fold((0, 0), |(count, size), it| (count + 1, size + it.size));
                let finding = Finding::new(
                    FindingKind::Leak,
                    format!(
                        "{count} allocations from this line are never freed, and hold {}",
                        bytes(size)
                    ),
                    "the program loses each pointer, so the memory grows with each pass; free it there, or allocate it once",
                );
                self.report_at(site, finding, None);
            }
        }
    }
}
