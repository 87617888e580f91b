//! Allocating and freeing.

use cuport_ptx::{Allocation, Kind, Site};

use crate::device::Device;
use crate::error::{Error, Result};
use crate::process::{Borrowed, Mapping, Pointer, guard, signal};
use crate::streams::Until;

/// From this size on, pages are mapped, so that what is never touched is not even reserved.
const LARGE: u64 = 1 << 20;
const PITCH: u64 = 512;

impl Device {
    pub(crate) fn allocate(&mut self, size: u64, kind: Kind) -> Result<u64> {
        if size == 0 {
            return Ok(0);
        }
        let (free, _) = self.memory.room();
        if size > free {
            self.cause = Some(format!("it asks for {size} bytes, and the device has {free} free"));
        }
        signal::install();
        let site = self.here();
        if size < LARGE && !kind.is_host_visible() {
            return self.memory.allocate(size, kind, site).ok_or(Error::OutOfMemory);
        }
        let base = self.memory.reserve(size).ok_or(Error::OutOfMemory)?;
        let pages =
            Mapping::new(kind.is_host_visible().then_some(base), size).ok_or(Error::OutOfMemory)?;
        self.memory.insert(base, Box::new(pages), kind, site);
        Ok(base)
    }

    /// Returns the address and the pitch.
    pub(crate) fn allocate_rows(&mut self, width: u64, rows: u64) -> Result<[u64; 2]> {
        let pitch = width.checked_next_multiple_of(PITCH).ok_or(Error::OutOfMemory)?;
        let address = self.allocate(pitch.saturating_mul(rows), Kind::Device)?;
        if let Some(found) = self.memory.live_mut(address, 1) {
            found.rows = Some([width, pitch]);
        }
        Ok([address, pitch])
    }

    /// Frees memory of one of `kinds`.
    pub(crate) fn free(&mut self, address: u64, kinds: &[Kind]) -> Result {
        if self.asynchronous.is_some() {
            self.flush()?
        } else {
            self.wait(Until::Idle)?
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

    /// Frees the allocation at `base`, and gives up the guards on it.
    pub(crate) fn release(&mut self, base: u64, site: Site) {
        if let Some(found) = self.memory.live(base, 1).filter(|found| found.kind.is_host_visible())
        {
            let pages = if found.kind == Kind::Registered {
                guard::pages_within
            } else {
                guard::pages_around
            };
            guard::remove(pages(&(base..base + found.size)));
        }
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
            Kind::Registered,
            site,
        );
        Ok(())
    }

    pub(crate) fn unregister(&mut self, address: u64) -> Result {
        Error::NotRegistered.unless(
            self.memory.live(address, 1).is_some_and(|found| found.kind == Kind::Registered),
        )?;
        self.free(address, &[Kind::Registered])
    }

    /// Both sides use the same address for memory that they share.
    pub(crate) fn shared_address(&self, address: u64) -> Result<u64> {
        self.memory
            .live(address, 1)
            .filter(|found| found.kind.is_host_visible())
            .map(|_| address)
            .ok_or(Error::InvalidValue)
    }

    /// Checks a hint about where memory should live, which changes nothing here.
    pub(crate) fn advise(&self, address: u64, size: u64) -> Result {
        Error::InvalidValue.unless(
            self.memory.live(address, size).is_some_and(|found| found.kind == Kind::Managed),
        )
    }
}
