//! Memory behind allocations that does not come from Rust's allocator.

use std::ops::{Deref, DerefMut};
use std::slice;

use super::Pointer;

/// The program's own memory, which it has promised to keep until it unregisters it.
pub(crate) struct Borrowed {
    address: u64,
    size: usize,
}

impl Borrowed {
    pub(crate) fn new(start: Pointer, size: u64) -> Self {
        Self { address: start.address(), size: size as usize }
    }
}

impl Deref for Borrowed {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the memory lasts as long as this does. A program that uses it from another
        // thread during a CUDA call has a race on a GPU too.
        unsafe { slice::from_raw_parts(self.address as *const u8, self.size) }
    }
}

impl DerefMut for Borrowed {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`.
        unsafe { slice::from_raw_parts_mut(self.address as *mut u8, self.size) }
    }
}

/// Zeroed pages that cost nothing until they are touched.
pub(crate) struct Mapping(Borrowed);

impl Mapping {
    /// Maps `size` bytes at exactly `address`, which host-visible memory needs, or anywhere if that is
    /// `None`.
    pub(crate) fn new(address: Option<u64>, size: u64) -> Option<Self> {
        let flags = libc::MAP_PRIVATE
            | libc::MAP_ANONYMOUS
            | libc::MAP_NORESERVE
            | address.map_or(0, |_| libc::MAP_FIXED_NOREPLACE);
        // SAFETY: this replaces nothing that is mapped already.
        let start = unsafe {
            let access = libc::PROT_READ | libc::PROT_WRITE;
            libc::mmap(address.unwrap_or(0) as *mut _, size as usize, access, flags, -1, 0)
        };
        let mapping = (start != libc::MAP_FAILED)
            .then(|| Self(Borrowed { address: start as u64, size: size as usize }));
        mapping.filter(|_| address.is_none_or(|address| address == start as u64))
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: `new` mapped exactly this.
        unsafe { libc::munmap(self.0.address as *mut _, self.0.size) };
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Mapping {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

/// Pages inside a [`Mapping`] that is never dropped. Dropping them only gives their memory back.
pub(crate) struct Part(Borrowed);

impl Part {
    pub(crate) fn new(address: u64, size: u64) -> Self {
        Self(Borrowed { address, size: size as usize })
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        // SAFETY: nothing else uses these pages, and they stay mapped.
        unsafe { libc::madvise(self.0.address as *mut _, self.0.size, libc::MADV_DONTNEED) };
    }
}

impl Deref for Part {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Part {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}
