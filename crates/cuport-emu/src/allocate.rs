//! Allocating and freeing.

use cuport_ptx::{Allocation, Kind};

use crate::device::Device;
use crate::error::{Error, Result};
use crate::process::{Borrowed, Mapping, Pointer, signal};

/// From this size on, pages are mapped, so that what is never touched is not even reserved.
const LARGE: u64 = 1 << 20;
const PITCH: u64 = 512;

impl Device {
    pub(crate) fn allocate(&mut self, size: u64, kind: Kind) -> Result<u64> {
        if size == 0 {
            return Ok(0);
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
        Ok([self.allocate(pitch.saturating_mul(rows), Kind::Device)?, pitch])
    }

    /// Frees memory of one of `kinds`.
    pub(crate) fn free(&mut self, address: u64, kinds: &[Kind]) -> Result {
        self.synchronize()?;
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
        self.memory.free(address, site);
        Ok(())
    }

    pub(crate) fn register(&mut self, start: Pointer, size: u64) -> Result {
        let (start, end) = (self.reachable(start, size)?, start.address().saturating_add(size));
        Error::InvalidValue.unless(size > 0)?;
        let overlaps = |found: &Allocation| {
            found.freed.is_none() && found.base < end && start.address() < found.base + found.size
        };
        Error::AlreadyRegistered.unless(!self.memory.allocations().any(overlaps))?;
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
