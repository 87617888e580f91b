//! An allocation on a GPU, or in the host's memory where the CPU runs the kernels.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::arch::asm;
use std::ptr;

use cudarc::driver::sys::CUresult;
use cudarc::driver::{CudaSlice, DevicePtr, DevicePtrMut, SyncOnDrop};

use crate::Gpu;
use crate::array::{Lent, Owner};
use crate::error::{Error, Result};
use crate::gpu::NO_CUDARC;

pub(crate) enum Memory {
    Cuda(CudaSlice<u8>),
    Host(HostMemory),
}

impl Memory {
    /// Allocates memory that may be uninitialised. The caller has to write all of it before
    /// anything reads it.
    pub(crate) fn unfilled(gpu: &Gpu, bytes: usize) -> Result<Self> {
        if bytes > 1 << 48 {
            return Err(Error::OutOfMemory { bytes });
        }
        let Some(stream) = gpu.cuda() else { return HostMemory::zeroed(bytes).map(Self::Host) };
        // SAFETY: both callers, `zeroed` and `Gpu::send`, fill the memory before it is read.
        unsafe { stream.alloc(bytes.max(1)) }.map(Self::Cuda).map_err(|error| match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::OutOfMemory { bytes },
            _ => error.into(),
        })
    }

    pub(crate) fn zeroed(gpu: &Gpu, bytes: usize) -> Result<Self> {
        let mut memory = Self::unfilled(gpu, bytes)?;
        if let (Self::Cuda(slice), Some(stream)) = (&mut memory, gpu.cuda()) {
            stream.memset_zeros(slice)?;
            stream.synchronize()?;
        }
        Ok(memory)
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Cuda(slice) => slice.len(),
            Self::Host(memory) => memory.len(),
        }
    }

    pub(crate) fn lend<'a>(&'a self, gpu: &'a Gpu) -> Lent<'a> {
        match (self, gpu.cuda()) {
            (Self::Cuda(slice), Some(stream)) => {
                let owner = Owner::Context(slice.context().cu_ctx());
                let (address, guard) = slice.device_ptr(stream);
                Lent { address, count: 0, owner, guard }
            }
            (Self::Cuda(_), None) => Lent::FOREIGN,
            (Self::Host(memory), _) => {
                let (address, guard) = (memory.address() as u64, SyncOnDrop::Sync(None));
                Lent { address, count: 0, owner: Owner::Cpu, guard }
            }
        }
    }

    pub(crate) fn lend_mut<'a>(&'a mut self, gpu: &'a Gpu) -> Lent<'a> {
        match (self, gpu.cuda()) {
            (Self::Cuda(slice), Some(stream)) => {
                let owner = Owner::Context(slice.context().cu_ctx());
                let (address, guard) = slice.device_ptr_mut(stream);
                Lent { address, count: 0, owner, guard }
            }
            (other, _) => other.lend(gpu),
        }
    }

    pub(crate) fn cuda(&self) -> &CudaSlice<u8> {
        let Self::Cuda(slice) = self else { panic!("{NO_CUDARC}") };
        slice
    }

    pub(crate) fn cuda_mut(&mut self) -> &mut CudaSlice<u8> {
        let Self::Cuda(slice) = self else { panic!("{NO_CUDARC}") };
        slice
    }
}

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
            start => Ok(Self { start, layout, align }),
        }
    }

    pub(crate) fn address(&self) -> usize {
        self.start.next_multiple_of(self.align)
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
pub unsafe fn copy(from: usize, to: usize, bytes: usize) {
    let to = ptr::with_exposed_provenance_mut::<u8>(to);
    // SAFETY: the caller's promise. The `asm!` is only a comment, but the compiler has to assume
    // that it writes the bytes at `to`, so they count as initialised.
    unsafe {
        to.copy_from_nonoverlapping(ptr::with_exposed_provenance(from), bytes);
        asm!("/* {} */", in(reg) to, options(nostack, preserves_flags));
    }
}
