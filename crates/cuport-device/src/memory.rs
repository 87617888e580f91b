//! An allocation on a GPU, or in the host's memory where the CPU runs the kernels.
#![allow(unsafe_code)]

use cudarc::driver::sys::CUresult;
use cudarc::driver::{CudaSlice, DevicePtr, DevicePtrMut, SyncOnDrop};

use crate::Gpu;
use crate::error::{Error, Result};
use crate::gpu::NO_CUDARC;
use crate::host_memory::HostMemory;
use crate::lent::{Lent, Owner};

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
        gpu.settle()?;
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
                Lent { address, count: 0, owner, guard, home: None }
            }
            (Self::Cuda(_), None) => Lent::FOREIGN,
            (Self::Host(memory), _) => {
                let (address, guard) = (memory.address() as u64, SyncOnDrop::Sync(None));
                Lent { address, count: 0, owner: Owner::Cpu, guard, home: None }
            }
        }
    }

    pub(crate) fn lend_mut<'a>(&'a mut self, gpu: &'a Gpu) -> Lent<'a> {
        match (self, gpu.cuda()) {
            (Self::Cuda(slice), Some(stream)) => {
                let owner = Owner::Context(slice.context().cu_ctx());
                let (address, guard) = slice.device_ptr_mut(stream);
                Lent { address, count: 0, owner, guard, home: None }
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
