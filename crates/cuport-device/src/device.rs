//! Values in device memory.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::{fmt, slice};

use cudarc::driver::{CudaView, CudaViewMut};

use crate::error::{Error, Result};
use crate::lent::Lent;
use crate::memory::Memory;
use crate::staging::{Reader, Writer};
use crate::transfer::flat::bytes_of;
use crate::transfer::recording::{Source, next_allocation};
use crate::transfer::{Receiver, Role, Shape};
use crate::upload::Upload;
use crate::{DeepCopy, Flat, Gpu};

/// A value or a slice in device memory, with all that it owns. The host cannot look inside:
/// [`download`](Self::download) it.
pub struct Device<T: ?Sized> {
    pub(crate) gpu: Gpu,
    memory: Memory,
    shape: Shape,
    /// Its place in the order of allocations.
    pub(crate) number: u64,
    /// Makes `Device` invariant in `T`, since `shape` is right only for the very type that was uploaded.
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
        let memory = Memory::zeroed(self, count.saturating_mul(size_of::<T>()))?;
        Ok(Device {
            gpu: self.clone(),
            memory,
            shape: Shape::flat(count),
            number: next_allocation(),
            _type: PhantomData,
        })
    }

    fn send<T: DeepCopy, Whole: ?Sized>(&self, values: &[T]) -> Result<Device<Whole>> {
        let upload = Upload::measure(self, values)?;
        let mut memory = Memory::unfilled(self, upload.size)?;
        let lent = memory.lend_mut(self);
        let shape = upload.send(lent.address)?;
        drop(lent);
        Ok(Device {
            gpu: self.clone(),
            memory,
            shape,
            number: next_allocation(),
            _type: PhantomData,
        })
    }
}

impl<T: ?Sized> Device<T> {
    #[track_caller]
    fn receive<R>(&self, build: impl FnOnce(&mut Receiver<'_>) -> Result<R>) -> Result<R> {
        let (lent, source) = (self.memory.lend(&self.gpu), Some(Source::download(self.number)));
        self.gpu.staged(|staging| {
            let reader = Reader::new(staging, lent.address, self.memory.len())?;
            build(&mut Receiver::new(reader, &self.shape, self.gpu.keeps_arrays_apart(), source))
        })
    }

    /// Downloads `count` values, starting `offset` bytes into the allocation.
    pub(crate) fn read<Part: Flat>(
        &self,
        offset: usize,
        count: usize,
        source: Option<Source<'static>>,
    ) -> Result<Vec<Part>> {
        let lent = self.memory.lend(&self.gpu);
        self.gpu.staged(|staging| {
            let reader =
                Reader::new(staging, lent.address + offset as u64, count * size_of::<Part>())?;
            Receiver::new(reader, &Shape::flat(count), false, source).array(Role::Root)
        })
    }

    fn write_to<Part: Flat>(gpu: &Gpu, address: u64, values: &[Part]) -> Result<()> {
        gpu.staged(|staging| {
            let mut writer = Writer::new(staging, address, 0..size_of_val(values));
            writer.write(0, bytes_of(values)).and_then(|_| writer.finish())
        })?;
        gpu.wait()
    }

    /// Overwrites the bytes from `offset` on, for a `Buffer`: no other thread and no cudarc view can reach its memory.
    pub(crate) fn write_shared<Part: Flat>(&self, offset: usize, values: &[Part]) -> Result<()> {
        within::<Part>(self.memory.len(), offset, values.len())?;
        let lent = self.memory.lend(&self.gpu);
        Self::write_to(&self.gpu, lent.address + offset as u64, values)
    }

    pub(crate) fn lend<'a>(&'a self, gpu: &'a Gpu) -> Lent<'a> {
        let lent = self.memory.lend(gpu);
        Lent {
            address: lent.address + self.shape.root as u64,
            count: self.shape.len(),
            home: Some(&self.gpu),
            ..lent
        }
    }

    pub(crate) fn lend_mut<'a>(&'a mut self, gpu: &'a Gpu) -> Lent<'a> {
        let lent = self.memory.lend_mut(gpu);
        Lent {
            address: lent.address + self.shape.root as u64,
            count: self.shape.len(),
            home: Some(&self.gpu),
            ..lent
        }
    }
}

impl<T: DeepCopy> Device<T> {
    /// Copies the value back.
    #[track_caller]
    pub fn download(&self) -> Result<T> {
        self.receive(|receiver| receiver.one(Role::Root))
    }

    /// Downloads the bytes of the value's C struct, with its device pointers as they are.
    pub(crate) fn raw(&self) -> Result<Vec<u8>> {
        self.read(self.shape.root, size_of::<T::Raw>(), None)
    }
}

impl<T: DeepCopy> Device<[T]> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.len()
    }

    /// Whether the array has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Copies the elements back.
    #[track_caller]
    pub fn download(&self) -> Result<Vec<T>> {
        self.receive(|receiver| receiver.array(Role::Root))
    }
}

impl<T: Flat> Device<[T]> {
    /// Overwrites all the elements. It is an error if `values` has another length than the array.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        if values.len() != self.len() {
            return Err(Error::Invalid(format!(
                "{} values do not fill an array of {}",
                values.len(),
                self.len()
            )));
        }
        self.write_first(values)
    }

    /// Overwrites the first elements with `values`. It is an error if `values` is longer than the array.
    pub fn write_first(&mut self, values: &[T]) -> Result<()> {
        if values.len() > self.len() {
            let (given, room) = (values.len(), self.len());
            return Err(Error::Invalid(format!("{given} values do not fit an array of {room}")));
        }
        poke(self, 0, values)
    }

    /// Copies the first `count` elements back, or all if there are fewer.
    #[track_caller]
    pub fn download_first(&self, count: usize) -> Result<Vec<T>> {
        self.read(0, count.min(self.len()), Some(Source::download(self.number)))
    }

    /// Copies `count` values of any type back, from the byte `offset` on.
    #[track_caller]
    pub fn download_at<Part: Flat>(&self, offset: usize, count: usize) -> Result<Vec<Part>> {
        within::<Part>(self.len() * size_of::<T>(), offset, count)?;
        self.read(offset, count, Some(Source::download(self.number).at(offset)))
    }

    /// The elements as a cudarc view, which can also be sliced.
    ///
    /// # Panics
    ///
    /// If the array belongs to [`Gpu::cpu`], whose memory cudarc cannot reach, or if a
    /// [`queued`](Gpu::queued) launch has failed.
    #[track_caller]
    pub fn view(&self) -> CudaView<'_, T> {
        self.gpu.settle_or_panic();
        // SAFETY: any bytes are a `T`.
        unsafe { self.memory.cuda().transmute(self.len()) }.expect("the memory holds its elements")
    }

    /// As [`view`](Self::view), for writing.
    #[track_caller]
    pub fn view_mut(&mut self) -> CudaViewMut<'_, T> {
        self.gpu.settle_or_panic();
        let count = self.len();
        // SAFETY: any bytes are a `T`.
        unsafe { self.memory.cuda_mut().transmute_mut(count) }
            .expect("the memory holds its elements")
    }
}

pub(crate) fn within<Part>(size: usize, offset: usize, count: usize) -> Result<()> {
    let bytes = count.saturating_mul(size_of::<Part>());
    let refusal = || {
        Error::Invalid(format!(
            "{bytes} bytes at the offset {offset} run past the end of a device array of {size} bytes"
        ))
    };
    (offset.saturating_add(bytes) <= size).then_some(()).ok_or_else(refusal)
}

/// Copies values back from the byte `offset` on, without recording them.
pub fn peek<T: ?Sized, Part: Flat>(
    from: &Device<T>,
    offset: usize,
    count: usize,
) -> Result<Vec<Part>> {
    within::<Part>(from.memory.len(), offset, count)?;
    from.read(offset, count, None)
}

/// Overwrites the bytes from `offset` on.
pub fn poke<T: Flat, Part: Flat>(
    to: &mut Device<[T]>,
    offset: usize,
    values: &[Part],
) -> Result<()> {
    within::<Part>(to.len() * size_of::<T>(), offset, values.len())?;
    let lent = to.memory.lend_mut(&to.gpu);
    Device::<[T]>::write_to(&to.gpu, lent.address + offset as u64, values)
}

impl<T: ?Sized> fmt::Debug for Device<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device<{}> of {} bytes", std::any::type_name::<T>(), self.memory.len())
    }
}
