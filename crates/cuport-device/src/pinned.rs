//! Host memory that kernels can reach.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, slice};

use cudarc::driver::SyncOnDrop;

use crate::error::{Error, Result};
use crate::host_memory::HostMemory;
use crate::lent::Lent;
use crate::mailbox::{allocate_mapped, free_mapped};
use crate::transfer::flat::bytes_of;
use crate::transfer::recording;
use crate::{Array, ArrayMut, Flat, Gpu};

/// An array that both the host and kernels can use, with no copy. Kernels reach it slowly, so it
/// is for small results, such as a count.
pub struct Pinned<T> {
    gpu: Gpu,
    address: usize,
    count: usize,
    /// Its place in the order of allocations.
    number: u64,
    /// Whether a kernel may have written to the array since the host last read it.
    is_fresh: AtomicBool,
    /// Owns the memory on `Gpu::cpu`, where it is an ordinary allocation and not a pinned one.
    _ordinary: Option<HostMemory>,
    _type: std::marker::PhantomData<fn(T) -> T>,
}

impl Gpu {
    /// A [`Pinned`] array of zeros.
    pub fn pinned<T: Flat>(&self, count: usize) -> Result<Pinned<T>> {
        const { assert!(align_of::<T>() <= 256) };
        let bytes = count.saturating_mul(size_of::<T>()).max(1);
        if bytes > 1 << 48 {
            return Err(Error::OutOfMemory { bytes });
        }
        self.settle()?;
        let (address, _ordinary) = match self.cuda() {
            Some(stream) => (allocate_mapped(stream, bytes)?, None),
            None => HostMemory::zeroed(bytes).map(|memory| (memory.address(), Some(memory)))?,
        };
        Ok(Pinned {
            gpu: self.clone(),
            address,
            count,
            number: recording::next_allocation(),
            is_fresh: false.into(),
            _ordinary,
            _type: std::marker::PhantomData,
        })
    }
}

impl<T: Flat> Deref for Pinned<T> {
    type Target = [T];

    #[track_caller]
    fn deref(&self) -> &[T] {
        // SAFETY: any bytes are a `T`, and a kernel writes to the array only while a launch borrows
        // `self` mutably.
        let values = unsafe { slice::from_raw_parts(self.address as *const T, self.count) };
        // A `Pinned` array is never downloaded. So the host's first read after a kernel may have
        // written to it is recorded as its download.
        if self.is_fresh.load(Ordering::Relaxed) && self.is_fresh.swap(false, Ordering::Relaxed) {
            recording::record::<T>(recording::Source::download(self.number), bytes_of(values));
        }
        values
    }
}

impl<T: Flat> DerefMut for Pinned<T> {
    #[track_caller]
    fn deref_mut(&mut self) -> &mut [T] {
        let count = Deref::deref(self).len();
        // SAFETY: as for `deref`.
        unsafe { slice::from_raw_parts_mut(self.address as *mut T, count) }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        if let Some(stream) = self.gpu.cuda() {
            // SAFETY: `Gpu::pinned` allocated the memory, and a launch that borrows `self` is never queued.
            unsafe { free_mapped(stream, self.address) };
        }
    }
}

impl<T: Flat + fmt::Debug> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}

impl<T: Flat> Array<T> for Pinned<T> {
    fn count(&self) -> usize {
        self.count
    }

    fn lend<'a>(&'a self, _: &'a Gpu) -> Lent<'a> {
        Lent {
            address: self.address as u64,
            count: self.count,
            owner: self.gpu.owner(),
            guard: SyncOnDrop::Sync(None),
            home: None,
        }
    }
}

impl<T: Flat> ArrayMut<T> for Pinned<T> {
    fn lend_mut<'a>(&'a mut self, gpu: &'a Gpu) -> Lent<'a> {
        self.is_fresh = true.into();
        self.lend(gpu)
    }
}
