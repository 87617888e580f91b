//! Global memory as one of the emulator's CPU threads sees it during a launch.
//!
//! A `View` keeps a `Track` for each allocation that the launch uses. A thread that runs alone
//! reads and writes `Memory` directly. One of several workers only reads it, and writes to private
//! copies of its pages.

use std::ops::{Deref, Range};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::deferred::DeferredAtomics;
use super::workers::GIVE_UP;
use crate::footprint::UsedBytes;
use crate::memory::{Pages, Written};
use crate::races::{History, Shadow};
use crate::{Allocation, AllocationKind, Memory, Stop};

/// Passed to `View::find` in place of an accessor, for a lookup that should not use or set a hint.
pub(super) const NO_HINT: u32 = u32::MAX;

/// Buffers that one launch leaves to the next, since fresh memory from the system is slow.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(super) history: History,
    pub(super) deferred: DeferredAtomics,
    pub(super) indexes: Indexes,
}

impl Scratch {
    /// Those that no launch is using: one for each CPU thread that recent launches ran on.
    pub(super) fn spare() -> MutexGuard<'static, Vec<Self>> {
        static SPARE: Mutex<Vec<Scratch>> = Mutex::new(Vec::new());
        SPARE.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Tables that speed up the search for a `Track`. Entries may be left over from an earlier launch,
/// so each is checked when it is used.
#[derive(Default)]
pub(super) struct Indexes {
    /// For each slot of `Memory`, the index of its track.
    by_slot: Vec<u32>,
    /// For each accessor, the index of the track that it used last.
    hints: Vec<u32>,
    pub(super) spare: Vec<Pages>,
}

/// What a launch has done to one allocation.
pub(super) struct Track {
    pub(super) slot: usize,
    pub(super) base: u64,
    /// The allocation's size, or zero once the kernel has freed it.
    pub(super) size: u64,
    /// The state of the race check. It exists only if the launch may write to the allocation.
    pub(super) shadow: Option<Shadow>,
    /// The bytes that the launch has used. They are recorded only if the launch's footprint covers
    /// this allocation.
    pub(super) used: Option<Box<UsedBytes>>,
    /// A worker's private copies of the allocation's pages. A worker has them for every allocation
    /// that has a shadow.
    pub(super) pages: Option<Pages>,
    /// Whether a kernel has read a value from the allocation that can influence its control flow.
    pub(super) steers: bool,
    pub(super) has_arrays: bool,
    /// Whether the race check has seen a load from the allocation.
    pub(super) is_read: bool,
    /// Whether the allocation was read without the race check, as a texture or by `printf`.
    pub(super) is_peeked: bool,
}

impl Track {
    /// Whether accesses to the allocation have to be recorded, for the race check or the footprint.
    #[inline(always)]
    pub(super) fn is_followed(&self) -> bool {
        self.shadow.is_some() || self.used.is_some()
    }
}

pub(super) enum MemoryRef<'a> {
    /// The thread runs alone, and changes memory itself.
    Alone(&'a mut Memory),
    /// The thread is one of several workers, and keeps its changes to itself.
    Shared(&'a Memory),
}

impl Deref for MemoryRef<'_> {
    type Target = Memory;

    #[inline(always)]
    fn deref(&self) -> &Memory {
        match self {
            Self::Alone(memory) => memory,
            Self::Shared(memory) => memory,
        }
    }
}

impl MemoryRef<'_> {
    /// Mutable access to `Memory`, which only a thread that runs alone has. A worker gets the error
    /// `GIVE_UP`.
    pub(super) fn alone(&mut self) -> Result<&mut Memory, Stop> {
        match self {
            Self::Alone(memory) => Ok(memory),
            Self::Shared(_) => Err(GIVE_UP),
        }
    }

    pub(super) fn is_shared(&self) -> bool {
        matches!(self, Self::Shared(_))
    }
}

/// Says for which allocations a launch records accesses, besides those that it is known to write.
#[derive(Clone, Copy)]
pub(super) struct Tracking {
    /// Whether the kernel might write to any allocation, so that all reads have to be recorded.
    pub(super) in_all_reads: bool,
    pub(super) in_all_footprints: bool,
}

pub(super) struct View<'a> {
    pub(super) memory: MemoryRef<'a>,
    pub(super) interest: Tracking,
    pub(super) tracks: Vec<Track>,
    pub(super) indexes: Indexes,
    /// The most bytes that this thread may hold if it is a worker.
    pub(super) room: usize,
}

impl<'a> View<'a> {
    pub(super) fn new(
        memory: MemoryRef<'a>,
        interest: Tracking,
        mut indexes: Indexes,
        accessors: usize,
    ) -> Self {
        indexes.hints.resize(indexes.hints.len().max(accessors), 0);
        Self { memory, interest, tracks: Vec::new(), indexes, room: 0 }
    }

    /// The track of the live allocation that holds `address`.
    #[inline(always)]
    pub(super) fn find(&mut self, address: u64, accessor: u32) -> Option<usize> {
        let hint = self.indexes.hints.get(accessor as usize).map_or(0, |&hint| hint as usize);
        match self.tracks.get(hint) {
            Some(track) if address.wrapping_sub(track.base) < track.size => Some(hint),
            _ => self.search(address, accessor),
        }
    }

    #[inline(never)]
    fn search(&mut self, address: u64, accessor: u32) -> Option<usize> {
        let slot = self.memory.slot_at(address)?;
        let (found, by_slot) = (self.memory.slot(slot), &mut self.indexes.by_slot);
        by_slot.resize(by_slot.len().max(slot + 1), 0);
        let known = self.tracks.get(by_slot[slot] as usize).filter(|track| track.slot == slot);
        if known.is_none_or(|track| track.size == 0) {
            let is_read_only = matches!(found.kind, AllocationKind::Constant(_));
            let has_footprint = self.interest.in_all_footprints || found.kind.is_host_visible();
            let track = Track {
                slot,
                base: found.base,
                size: found.size,
                shadow: None,
                used: has_footprint.then(|| UsedBytes::new(found.size).into()),
                pages: None,
                steers: found.steers,
                has_arrays: !found.arrays.is_empty(),
                is_read: false,
                is_peeked: false,
            };
            if known.is_some() {
                self.tracks[by_slot[slot] as usize] = track;
            } else {
                by_slot[slot] = self.tracks.len() as u32;
                self.tracks.push(track);
            }
            if self.interest.in_all_reads && !is_read_only {
                self.watch(self.indexes.by_slot[slot] as usize);
            }
        }
        let index = self.indexes.by_slot[slot];
        self.indexes.hints.get_mut(accessor as usize).into_iter().for_each(|hint| *hint = index);
        Some(index as usize)
    }

    /// Gives a track a shadow, so that races on its allocation are found from now on.
    pub(super) fn watch(&mut self, track: usize) {
        let track = &mut self.tracks[track];
        track.shadow.get_or_insert_default();
        if self.memory.is_shared() {
            track.pages.get_or_insert_with(|| self.indexes.spare.pop().unwrap_or_default());
        }
    }

    /// Stops tracking the allocation at `base`, which the kernel is about to free.
    pub(super) fn forget(&mut self, base: u64) {
        if let Some(track) = self.find(base, NO_HINT).map(|track| &mut self.tracks[track]) {
            (track.size, track.shadow, track.used) = (0, None, None);
        }
    }

    #[inline(always)]
    pub(super) fn allocation(&self, track: usize) -> &Allocation {
        self.memory.slot(self.tracks[track].slot)
    }

    /// Reads `size` bytes at `address` without the race check, and marks the allocation as peeked.
    pub(super) fn peek(&mut self, address: u64, size: u64) -> Option<&[u8]> {
        let track = self.find(address, NO_HINT)?;
        self.tracks[track].is_peeked = true;
        let found = self.allocation(track);
        found.bytes[(address - found.base) as usize..].get(..size as usize)
    }

    /// Whether this worker has read from an allocation that other workers may have changed in their
    /// own copies.
    pub(super) fn may_be_stale(&self) -> bool {
        self.tracks.iter().any(|track| track.pages.is_some() && (track.is_read || track.is_peeked))
    }

    /// Finds `span` of an allocation for reading. Returns the buffer that holds it, the record of
    /// which bytes of that buffer are written, and the offset of `span` in the buffer. A worker
    /// gets `None` if it is out of room, or if its copy of `span` is not contiguous.
    #[inline(always)]
    pub(super) fn readable(
        &mut self,
        track: usize,
        span: Range<usize>,
    ) -> Option<(&[u8], &Written, usize)> {
        let track = &mut self.tracks[track];
        let found = self.memory.slot(track.slot);
        Some(match &mut track.pages {
            Some(pages) if pages.bytes.len() >= self.room => return None,
            Some(pages) => {
                let start = pages.place_all(found, span)?;
                (&pages.bytes, &pages.written, start)
            }
            None => (&found.bytes, &found.written, span.start),
        })
    }

    /// Like `readable`, but for writing.
    #[inline(always)]
    pub(super) fn writable(
        &mut self,
        track: usize,
        span: Range<usize>,
    ) -> Option<(&mut [u8], &mut Written, usize)> {
        let track = &mut self.tracks[track];
        match &mut self.memory {
            MemoryRef::Alone(memory) => {
                let found = memory.slot_mut(track.slot);
                Some((&mut found.bytes, &mut found.written, span.start))
            }
            MemoryRef::Shared(memory) => {
                let pages = track.pages.as_mut().filter(|pages| pages.bytes.len() < self.room)?;
                let start = pages.place_all(memory.slot(track.slot), span)?;
                Some((&mut pages.bytes, &mut pages.written, start))
            }
        }
    }
}
