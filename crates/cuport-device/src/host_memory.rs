//! Memory for the CPU back end, and copies within the host.
#![allow(unsafe_code)] // Allocates and copies bytes that may be unwritten.

use std::alloc::Layout;
use std::arch::asm;
use std::mem::MaybeUninit;
use std::{alloc, ptr};

use crate::error::{Error, Result};

/// Pages of this size take far fewer faults, and speed up scattered accesses.
const HUGE_PAGE: usize = 2 << 20;

/// An allocation on the host that is reached only through its address, never through a Rust reference.
pub(crate) struct HostMemory {
    start: usize,
    /// The layout that was allocated. It has `align` spare bytes, so that the address can be
    /// rounded up. If the allocator were asked for the alignment, it would zero the memory itself,
    /// touching every page.
    layout: Layout,
    align: usize,
}

impl HostMemory {
    /// Allocates zeroed memory that is aligned to 256 bytes, as a GPU's allocations are.
    pub(crate) fn zeroed(bytes: usize) -> Result<Self> {
        Self::aligned(bytes, 256)
    }

    pub(crate) fn aligned(bytes: usize, align: usize) -> Result<Self> {
        let layout = Layout::array::<u8>(bytes.saturating_add(align));
        let layout = layout.map_err(|_| Error::OutOfMemory { bytes })?;
        // SAFETY: the size is not zero.
        match unsafe { alloc::alloc_zeroed(layout) }.expose_provenance() {
            0 => Err(Error::OutOfMemory { bytes }),
            start => {
                let pages =
                    start.next_multiple_of(HUGE_PAGE)..(start + bytes) / HUGE_PAGE * HUGE_PAGE;
                if !pages.is_empty() {
                    // SAFETY: the pages are in this allocation, and the advice changes none of their bytes.
                    unsafe {
                        libc::madvise(
                            ptr::with_exposed_provenance_mut(pages.start),
                            pages.len(),
                            libc::MADV_HUGEPAGE,
                        )
                    };
                }
                Ok(Self { start, layout, align })
            }
        }
    }

    pub(crate) fn address(&self) -> usize {
        (self.start + self.align - 1) & !(self.align - 1)
    }

    pub(crate) fn len(&self) -> usize {
        self.layout.size() - self.align
    }

    pub(crate) fn fill(&mut self, byte: u8) {
        // SAFETY: these bytes lie within the allocation that `self` owns.
        unsafe {
            ptr::with_exposed_provenance_mut::<u8>(self.address()).write_bytes(byte, self.len())
        };
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: `aligned` allocated `start` with this layout.
        unsafe { alloc::dealloc(ptr::with_exposed_provenance_mut(self.start), self.layout) };
    }
}

/// Copies bytes in the way that a transfer to or from a GPU does: uninitialised padding arrives as
/// arbitrary but initialised bytes.
///
/// # Safety
///
/// `from` and `to` each have `bytes` bytes, which do not overlap and which nothing else uses meanwhile.
#[inline]
pub unsafe fn copy(from: usize, to: usize, bytes: usize) {
    let to = ptr::with_exposed_provenance_mut::<u8>(to);
    // SAFETY: the caller's promise. The `asm!` is only a comment, but the compiler has to assume
    // that it writes the bytes at `to`, so they count as initialised.
    unsafe {
        to.copy_from_nonoverlapping(ptr::with_exposed_provenance(from), bytes);
        asm!("/* {} */", in(reg) to, options(nostack, preserves_flags));
    }
}

/// Bytes among which there may be padding.
pub type Bytes = [MaybeUninit<u8>];
