//! Values in device memory.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::{fmt, slice};

use cudarc::driver::sys::CUresult;
use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut};

use crate::array::Lent;
use crate::error::{Error, Result};
use crate::flat::bytes_of;
use crate::staging::{Reader, Writer};
use crate::transfer::{Cursor, Receiver, Shape};
use crate::upload::Upload;
use crate::{DeepCopy, Flat, Gpu};

/// A value or a slice in device memory, with all that it owns. The host cannot look inside:
/// [`download`](Self::download) it.
pub struct Device<T: ?Sized> {
    gpu: Gpu,
    memory: CudaSlice<u8>,
    /// The offset of the value itself, behind its arrays.
    root: usize,
    shape: Shape,
    /// Invariant, since the shape holds only for this very type.
    _type: PhantomData<fn(&T) -> &T>,
}

impl Gpu {
    /// Copies `value`, and all that it owns, into one allocation.
    pub fn upload<T: DeepCopy>(&self, value: &T) -> Result<Device<T>> {
        self.send(slice::from_ref(value))
    }

    /// Copies `values`, and all that they own, into one allocation.
    pub fn upload_slice<T: DeepCopy>(&self, values: &[T]) -> Result<Device<[T]>> {
        self.send(values)
    }

    /// An array of zeros.
    pub fn zeros<T: Flat>(&self, count: usize) -> Result<Device<[T]>> {
        let mut memory = self.allocate(count.saturating_mul(size_of::<T>()))?;
        self.stream().memset_zeros(&mut memory)?;
        let array =
            Device { gpu: self.clone(), memory, root: 0, shape: vec![count], _type: PhantomData };
        Ok(self.stream().synchronize().map(|()| array)?)
    }

    fn allocate(&self, bytes: usize) -> Result<CudaSlice<u8>> {
        if bytes > 1 << 48 {
            return Err(Error::OutOfMemory { bytes });
        }
        // SAFETY: both callers fill it.
        unsafe { self.stream().alloc(bytes.max(1)) }.map_err(|error| match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::OutOfMemory { bytes },
            _ => error.into(),
        })
    }

    fn send<T: DeepCopy, Whole: ?Sized>(&self, values: &[T]) -> Result<Device<Whole>> {
        let upload = Upload::measure(self, values)?;
        let mut memory = self.allocate(upload.size)?;
        let (base, written) = memory.device_ptr_mut(self.stream());
        let (root, shape) = upload.send(base)?;
        drop(written);
        Ok(Device { gpu: self.clone(), memory, root, shape, _type: PhantomData })
    }
}

impl<T: ?Sized> Device<T> {
    fn receive<R>(&self, build: impl FnOnce(&mut Receiver<'_>) -> Result<R>) -> Result<R> {
        let (base, _read) = self.memory.device_ptr(self.gpu.stream());
        self.gpu.staged(|staging| {
            let reader = Reader::new(staging, base, self.memory.len())?;
            build(&mut Receiver {
                cursor: Cursor::new(self.gpu.emulator().is_some()),
                reader,
                shape: self.shape.iter(),
            })
        })
    }

    pub(crate) fn lend<'a>(&'a self, stream: &'a CudaStream) -> Lent<'a> {
        let (base, guard) = self.memory.device_ptr(stream);
        Lent {
            address: base + self.root as u64,
            count: self.shape[0],
            context: self.gpu.stream().context().cu_ctx(),
            guard,
        }
    }

    pub(crate) fn lend_mut<'a>(&'a mut self, stream: &'a CudaStream) -> Lent<'a> {
        let (base, guard) = self.memory.device_ptr_mut(stream);
        Lent {
            address: base + self.root as u64,
            count: self.shape[0],
            context: self.gpu.stream().context().cu_ctx(),
            guard,
        }
    }
}

impl<T: DeepCopy> Device<T> {
    /// Copies the value back.
    pub fn download(&self) -> Result<T> {
        self.receive(|receiver| receiver.one())
    }

    /// The bytes of its C struct.
    pub(crate) fn raw(&self) -> Result<Vec<u8>> {
        let bytes = self
            .gpu
            .stream()
            .clone_dtoh(&self.memory.slice(self.root..self.root + size_of::<T::Raw>()))?;
        Ok(self.gpu.stream().synchronize().map(|()| bytes)?)
    }
}

impl<T: DeepCopy> Device<[T]> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape[0]
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Copies the elements back.
    pub fn download(&self) -> Result<Vec<T>> {
        self.receive(|receiver| receiver.array())
    }
}

impl<T: Flat> Device<[T]> {
    /// Overwrites the elements with as many `values`.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        if values.len() != self.len() {
            return Err(Error::Invalid(format!(
                "{} values do not fill an array of {}",
                values.len(),
                self.len()
            )));
        }
        let (base, _written) = self.memory.device_ptr_mut(self.gpu.stream());
        self.gpu.staged(|staging| {
            let mut writer = Writer::new(staging, base, size_of_val(values));
            writer.write(0, bytes_of(values)).and_then(|()| writer.finish())
        })
    }

    /// Copies the first `count` elements back, or all if there are fewer.
    pub fn download_first(&self, count: usize) -> Result<Vec<T>> {
        let (count, (base, _read)) =
            (count.min(self.len()), self.memory.device_ptr(self.gpu.stream()));
        self.gpu.staged(|staging| {
            let reader = Reader::new(staging, base, count * size_of::<T>())?;
            Receiver { cursor: Cursor::new(false), reader, shape: [count].iter() }.array()
        })
    }

    /// The elements as a cudarc view, which can also be sliced.
    pub fn view(&self) -> CudaView<'_, T> {
        // SAFETY: any bytes are a `T`.
        unsafe { self.memory.transmute(self.len()) }.expect("the memory holds its elements")
    }

    /// As [`view`](Self::view), for writing.
    pub fn view_mut(&mut self) -> CudaViewMut<'_, T> {
        let count = self.len();
        // SAFETY: any bytes are a `T`.
        unsafe { self.memory.transmute_mut(count) }.expect("the memory holds its elements")
    }
}

impl<T: ?Sized> fmt::Debug for Device<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device<{}> of {} bytes", std::any::type_name::<T>(), self.memory.len())
    }
}
