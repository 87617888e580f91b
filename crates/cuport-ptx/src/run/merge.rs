//! Combines the results of the workers that `workers` has run.
//!
//! It first checks that no worker has used bytes that another worker or the first block changed, or
//! changed bytes that they used. Only then does it write the changed bytes back to memory, carry
//! out the deferred atomic operations, and print the saved text.

use std::sync::{Mutex, PoisonError};

use super::deferred::Entry;
use super::view::{NO_HINT, Scratch, Track};
use super::workers::Cores;
use super::{Grid, moves};
use crate::memory::{PAGE, Pages};
use crate::program::{Action, Program};
use crate::races::History;
use crate::{Argument, Footprint, Memory};

/// Writing back uses one thread for every this many pages, and checking one for four times as many.
const PART: usize = 2048;

/// What one worker has done.
pub(super) struct WorkerResult {
    /// The worker's tracks, sorted by address.
    pub(super) tracks: Vec<Track>,
    pub(super) scratch: Scratch,
    pub(super) prints: Vec<(Vec<u8>, Option<Argument>)>,
    /// For each batch that the worker ran: its number, and the lengths of the tally and of `prints`
    /// when it ended.
    pub(super) batches: Vec<[usize; 3]>,
    pub(super) footprint: Footprint,
}

impl WorkerResult {
    pub(super) fn into_scratch(mut self) -> Scratch {
        for mut pages in self.tracks.into_iter().rev().filter_map(|track| track.pages).take(16) {
            pages.clear();
            self.scratch.indexes.spare.push(pages);
        }
        self.scratch
    }

    fn track_at(&self, address: u64) -> Option<&Track> {
        let after = self.tracks.partition_point(|track| track.base <= address);
        self.tracks[..after].last().filter(|track| address - track.base < track.size)
    }
}

/// How the first block and all the workers have used one allocation.
struct AllocationUses<'w> {
    base: u64,
    size: u64,
    /// The first block's track.
    first: Option<&'w Track>,
    copies: Vec<&'w Pages>,
    is_peeked: bool,
}

struct MergeCheck<'w> {
    works: &'w [WorkerResult],
    program: &'w Program,
    /// The first block's tracks, sorted by address. Their shadows refer to `history`.
    first: Vec<&'w Track>,
    history: &'w History,
}

impl<'w> MergeCheck<'w> {
    fn uses(&self, track: &Track) -> AllocationUses<'w> {
        let tracks = self.works.iter().filter_map(|work| work.track_at(track.base));
        let first = self.first.binary_search_by_key(&track.base, |first| first.base);
        AllocationUses {
            base: track.base,
            size: track.size,
            first: first.ok().map(|index| self.first[index]),
            is_peeked: tracks.clone().any(|track| track.is_peeked),
            copies: tracks.filter_map(|track| track.pages.as_ref()).collect(),
        }
    }

    /// Whether a worker's page copies `own` are free of conflicts: neither another worker nor the
    /// first block has changed a byte that this worker touched, or touched a byte that it changed.
    fn are_copies_apart(&self, track: &Track, own: &Pages) -> bool {
        let uses = self.uses(track);
        let shadow = uses.first.and_then(|first| first.shadow.as_ref());
        own.origins.iter().zip(&own.usage).all(|(&page, usage)| {
            let others = uses.copies.iter().filter(|&&other| !std::ptr::eq(other, own));
            let mut others = others.filter_map(|other| other.usage_of(page as usize));
            !(others.any(|other| other.collides(usage))
                || shadow.is_some_and(|shadow| {
                    shadow.usage(self.history, page as usize).collides(usage)
                })
                || (uses.is_peeked && usage.changed != [0; PAGE / 64]))
        })
    }

    /// Whether nothing but atomic operations has touched the words in a worker's tally.
    fn is_tally_apart(&self, work: &WorkerResult) -> bool {
        let mut latest = None::<AllocationUses<'_>>;
        work.scratch.deferred.entries.iter().all(|entry| {
            let address = entry.address();
            latest.take_if(|uses| address.wrapping_sub(uses.base) >= uses.size);
            latest = latest.take().or_else(|| Some(self.uses(work.track_at(address)?)));
            let Some(uses) = &latest else { return false };
            let start = (address - uses.base) as usize;
            let size =
                self.program.transfer(entry.accessor()).map_or(0, |found| found.size() as usize);
            let mut usages = uses.copies.iter().filter_map(|pages| pages.usage_of(start / PAGE));
            let shadow = uses.first.and_then(|first| first.shadow.as_ref());
            !uses.is_peeked
                && !usages.any(|usage| usage.touches(start % PAGE..start % PAGE + size))
                && shadow.is_none_or(|shadow| {
                    shadow.is_only_atomic(
                        self.history,
                        &self.program.accessors,
                        start..start + size,
                    )
                })
        })
    }

    fn accepts(&self, work: &WorkerResult) -> bool {
        let mut copies =
            work.tracks.iter().filter_map(|track| Some((track, track.pages.as_ref()?)));
        copies.all(|(track, pages)| self.are_copies_apart(track, pages))
            && self.is_tally_apart(work)
    }
}

/// Does `jobs` on up to `count` of the cores. Returns whether all succeeded.
pub(super) fn all_of<J: Send>(
    cores: Cores,
    count: usize,
    jobs: impl Iterator<Item = J> + Send,
    job: impl Fn(J) -> bool + Sync,
) -> bool {
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || std::iter::from_fn(next).all(&job);
    cores.spread(drain, 1..count.min(cores.count), |_| drain()).into_iter().all(|is_done| is_done)
}

/// Writes the changes in `copies` to the allocation in `slot`.
fn write_back(memory: &mut Memory, slot: usize, copies: &[&Pages], cores: Cores) {
    let found = memory.slot_mut(slot);
    let count = copies.iter().map(|pages| pages.origins.len()).sum::<usize>() / PART;
    let count = count.clamp(1, cores.count);
    let part = found.bytes.len().div_ceil(PAGE).div_ceil(count);
    all_of(cores, count, found.bytes.chunks_mut(part * PAGE).enumerate(), |(index, bytes)| {
        for pages in copies {
            for (copy, &page) in pages.origins.iter().enumerate() {
                if let Some(page) =
                    (page as usize).checked_sub(index * part).filter(|&page| page < part)
                {
                    let end = bytes.len().min((page + 1) * PAGE);
                    pages.write_back(copy, &mut bytes[page * PAGE..end]);
                }
            }
        }
        true
    });
    for pages in copies {
        for (&page, usage) in pages.origins.iter().zip(&pages.usage) {
            found.written.mark_page(page as usize, &usage.changed);
        }
    }
}

impl Grid<'_> {
    /// Applies the workers' results and returns true. If the order of the blocks may have mattered,
    /// it changes nothing and returns false.
    pub(super) fn merge(&mut self, works: &mut [WorkerResult]) -> bool {
        let mut first = Vec::from_iter(&self.view.tracks);
        first.sort_unstable_by_key(|track| track.base);
        let judge = MergeCheck { works, program: self.program, first, history: &self.history };
        let load = |work: &WorkerResult| {
            let pages = work.tracks.iter().filter_map(|track| track.pages.as_ref());
            pages.map(|pages| pages.origins.len()).sum::<usize>()
                + work.scratch.deferred.entries.len() / 8
        };
        let count = (works.iter().map(load).sum::<usize>() / (4 * PART)).min(works.len());
        if !all_of(self.launch.cores, count, works.iter(), |work| judge.accepts(work)) {
            return false;
        }

        let mut tracks = Vec::from_iter(works.iter().flat_map(|work| &work.tracks));
        tracks.sort_by_key(|track| track.base);
        for same in tracks.chunk_by(|a, b| a.base == b.base) {
            let Some(index) = self.view.find(same[0].base, NO_HINT) else { continue };
            let own = &mut self.view.tracks[index];
            for track in same {
                own.steers |= track.steers;
                own.used.iter_mut().zip(&track.used).for_each(|(own, used)| own.add(used));
            }
            let copies = same.iter().filter_map(|track| track.pages.as_ref());
            let copies = Vec::from_iter(copies.filter(|pages| !pages.origins.is_empty()));
            if let (Ok(memory), false) = (self.view.memory.alone(), copies.is_empty()) {
                write_back(memory, same[0].slot, &copies, self.launch.cores);
            }
        }
        self.catch_up(works);
        true
    }

    /// Carries out the workers' deferred atomic operations and prints their text, in the order of
    /// the blocks.
    fn catch_up(&mut self, works: &mut [WorkerResult]) {
        let mut batches = Vec::new();
        for (index, work) in works.iter().enumerate() {
            self.footprint.polls |= work.footprint.polls;
            let starts = [[0; 3]].into_iter().chain(work.batches.iter().copied());
            batches.extend(
                starts
                    .zip(&work.batches)
                    .map(|(start, end)| (end[0], index, start[1]..end[1], start[2]..end[2])),
            );
        }
        batches.sort_unstable_by_key(|&(number, ..)| number);
        for (_, index, entries, prints) in batches {
            let work = &mut works[index];
            work.scratch.deferred.entries[entries]
                .iter()
                .for_each(|&entry| _ = self.carry_out(entry));
            for (text, argument) in &mut work.prints[prints] {
                self.host.print(text, argument.take());
            }
        }
    }

    #[inline]
    fn carry_out(&mut self, entry: Entry) -> Option<()> {
        let transfer = self.program.transfer(entry.accessor())?;
        let Action::Atomic(atomic) = &transfer.action else { return None };
        let track = self.view.find(entry.address(), transfer.accessor)?;
        let (offset, size) = (entry.address() - self.view.tracks[track].base, transfer.ty.bytes());
        let (bytes, ..) = self.view.writable(track, 0..0)?;
        let old = moves::read(bytes, offset, size);
        moves::write(bytes, offset, size, atomic.apply(old, [entry.operand; 2], true));
        Some(())
    }
}
