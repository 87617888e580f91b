//! Allocating and freeing.

use std::collections::{BTreeMap, HashMap};

use cuport_ptx::{Allocation, AllocationKind, Bytes, Site};

use super::{Device, signal};
use crate::error::{Error, Result};
use crate::process::{Borrowed, Mapping, Part, Pointer, guard};
use crate::streams::WaitTarget;

/// An allocation of at least this size gets mapped pages, so that the pages which are never touched
/// take no memory.
const LARGE: u64 = 1 << 20;
const PITCH: u64 = 512;

/// Linux lets a process have about 65,000 mappings, so only this many host-visible allocations get a
/// mapping of their own. Later ones share an arena.
const MOST_MAPPINGS: usize = 16_384;
/// The size of an arena, which is one mapping that holds many host-visible allocations.
const ARENA: u64 = 1 << 34;

/// The live allocations that the host can reach.
#[derive(Default)]
pub(crate) struct Pinned {
    /// The `cudaHostAlloc` flags of each allocation, by its address.
    flags: HashMap<u64, u32>,
    /// The arenas, by their addresses. The gaps between the allocations in an arena are mapped, so a
    /// host access to a gap is not caught.
    arenas: BTreeMap<u64, Mapping>,
}

impl Pinned {
    fn pages(&mut self, base: u64, size: u64) -> Option<Bytes> {
        let end = |arenas: &BTreeMap<u64, Mapping>| {
            let last = arenas.range(..=base).next_back();
            last.map(|(start, arena)| start + arena.len() as u64).filter(|&end| base < end)
        };
        if end(&self.arenas).is_none() && self.flags.len() >= MOST_MAPPINGS {
            self.arenas.extend(Mapping::new(Some(base), ARENA).map(|arena| (base, arena)));
        }
        let Some(end) = end(&self.arenas) else {
            return Some(Box::new(Mapping::new(Some(base), size)?));
        };
        // An allocation that runs past the end of its arena continues in a new arena right behind it.
        if base + size > end {
            self.arenas.insert(end, Mapping::new(Some(end), ARENA + size.next_multiple_of(ARENA))?);
        }
        Some(Box::new(Part::new(base, size)))
    }
}

impl Device {
    pub(crate) fn allocate(&mut self, size: u64, kind: AllocationKind) -> Result<u64> {
        if size == 0 {
            return Ok(0);
        }
        let (free, _) = self.memory.room();
        if size > free {
            self.cause = Some(format!("it asks for {size} bytes, and the device has {free} free"));
        }
        signal::install();
        let site = self.here();
        if matches!(kind, AllocationKind::Device | AllocationKind::Managed) {
            self.count_allocation(site);
        }
        self.place(size, kind, site)
    }

    fn place(&mut self, size: u64, kind: AllocationKind, site: Site) -> Result<u64> {
        if size < LARGE && !kind.is_host_visible() {
            return self.memory.allocate(size, kind, site).ok_or(Error::OutOfMemory);
        }
        let base = self.memory.reserve(size).ok_or(Error::OutOfMemory)?;
        let pages = match kind.is_host_visible() {
            true => self.pinned.pages(base, size),
            false => Mapping::new(None, size).map(|pages| Box::new(pages) as Bytes),
        };
        let pages = pages.ok_or(Error::OutOfMemory)?;
        self.pinned.flags.extend(kind.is_host_visible().then_some((base, 0)));
        self.memory.insert(base, pages, kind, site);
        Ok(base)
    }

    pub(crate) fn allocate_pinned(&mut self, size: u64, flags: u32) -> Result<u64> {
        let base = self.allocate(size, AllocationKind::Pinned)?;
        self.pinned.flags.entry(base).and_modify(|own| *own = flags);
        Ok(base)
    }

    /// The result of `cudaHostGetFlags`. With unified addressing all pinned memory is mapped into the
    /// device, so `cudaHostAllocMapped` is set whether or not the program asked for it.
    pub(crate) fn pinned_flags(&self, address: u64) -> Result<u32> {
        const MAPPED: u32 = 2;
        let found = self.memory.live(address, 1).filter(|found| found.kind.is_host_visible());
        let base = found
            .filter(|found| found.kind != AllocationKind::Managed)
            .ok_or(Error::InvalidValue)?
            .base;
        Ok(self.pinned.flags.get(&base).unwrap_or(&0) | MAPPED)
    }

    /// Allocates padded rows, as `cudaMallocPitch` does. Returns the address and the pitch.
    pub(crate) fn allocate_rows(&mut self, width: u64, rows: u64) -> Result<[u64; 2]> {
        let pitch = width.checked_next_multiple_of(PITCH).ok_or(Error::OutOfMemory)?;
        let address = self.allocate(pitch.saturating_mul(rows), AllocationKind::Device)?;
        if let Some(found) = self.memory.live_mut(address, 1) {
            found.rows = Some([width, pitch]);
        }
        Ok([address, pitch])
    }

    /// Frees the allocation that starts at `address`, which has to be of one of `kinds`.
    pub(crate) fn free(&mut self, address: u64, kinds: &[AllocationKind]) -> Result {
        if self.asynchronous.is_some() || address == 0 {
            self.flush()?
        } else {
            self.wait(WaitTarget::Idle)?
        }
        if address == 0 {
            return Ok(());
        }
        if !self
            .memory
            .live(address, 0)
            .is_some_and(|found| found.base == address && kinds.contains(&found.kind))
        {
            self.report_invalid_free(address);
            return Err(Error::InvalidValue);
        }
        let site = self.here();
        self.release(address, site);
        Ok(())
    }

    /// Frees the allocation at `base`, and removes the guards from its pages.
    pub(crate) fn release(&mut self, base: u64, site: Site) {
        if let Some(found) = self.memory.live(base, 1).filter(|found| found.kind.is_host_visible())
        {
            let pages = if found.kind == AllocationKind::Registered {
                guard::pages_within
            } else {
                guard::pages_around
            };
            guard::remove(pages(&(base..base + found.size)));
        }
        self.count_free(self.memory.live(base, 1).map(|found| found.made).unwrap_or_default());
        self.pinned.flags.remove(&base);
        self.memory.free(base, site);
    }

    pub(crate) fn register(&mut self, start: Pointer, size: u64) -> Result {
        let (start, end) = (self.reachable(start, size)?, start.address().saturating_add(size));
        Error::InvalidValue.unless(size > 0)?;
        let overlaps = |found: &Allocation| {
            found.freed.is_none() && found.base < end && start.address() < found.base + found.size
        };
        Error::AlreadyRegistered.unless(!self.memory.allocations().any(overlaps))?;
        signal::install();
        let site = self.here();
        self.memory.insert(
            start.address(),
            Box::new(Borrowed::new(start, size)),
            AllocationKind::Registered,
            site,
        );
        Ok(())
    }

    pub(crate) fn unregister(&mut self, address: u64) -> Result {
        Error::NotRegistered.unless(
            self.memory
                .live(address, 1)
                .is_some_and(|found| found.kind == AllocationKind::Registered),
        )?;
        self.free(address, &[AllocationKind::Registered])
    }

    /// The device pointer for host-visible memory, which is the same as the host's pointer.
    pub(crate) fn shared_address(&self, address: u64) -> Result<u64> {
        self.memory
            .live(address, 1)
            .filter(|found| found.kind.is_host_visible())
            .map(|_| address)
            .ok_or(Error::InvalidValue)
    }

    /// Checks the range given to a hint such as `cudaMemAdvise`. The hint itself has no effect on the
    /// emulator.
    pub(crate) fn advise(&self, address: u64, size: u64) -> Result {
        Error::InvalidValue.unless(
            self.memory
                .live(address, size)
                .is_some_and(|found| found.kind == AllocationKind::Managed),
        )
    }
}
