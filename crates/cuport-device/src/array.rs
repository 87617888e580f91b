//! What a kernel takes as an array.

use std::marker::PhantomData;

use cudarc::driver::{CudaSlice, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice};

use crate::error::Result;
use crate::lent::{Lent, Owner};
use crate::{DeepCopy, Device, Flat, Gpu};

/// An array in device memory: a `Device<[T]>`, a `Pinned<T>`, or a cudarc slice or view of flat elements.
#[diagnostic::on_unimplemented(
    message = "the kernel needs an array of `{T}` in device memory, and this is a `{Self}`",
    note = "host data has to go through `gpu.upload_slice(..)`, and the element types have to agree"
)]
pub trait Array<T> {
    /// The number of elements.
    fn count(&self) -> usize;

    #[doc(hidden)]
    fn lend<'a>(&'a self, gpu: &'a Gpu) -> Lent<'a>;
}

/// An [`Array`] that can be written.
#[diagnostic::on_unimplemented(
    message = "the kernel needs a writable array of `{T}` in device memory, and this is a `{Self}`",
    note = "host data has to go through `gpu.upload_slice(..)`, and the element types have to agree"
)]
pub trait ArrayMut<T>: Array<T> {
    #[doc(hidden)]
    fn lend_mut<'a>(&'a mut self, gpu: &'a Gpu) -> Lent<'a>;
}

impl<T: DeepCopy> Array<T> for Device<[T]> {
    fn count(&self) -> usize {
        self.len()
    }

    fn lend<'a>(&'a self, gpu: &'a Gpu) -> Lent<'a> {
        self.lend(gpu)
    }
}

impl<T: DeepCopy> ArrayMut<T> for Device<[T]> {
    fn lend_mut<'a>(&'a mut self, gpu: &'a Gpu) -> Lent<'a> {
        self.lend_mut(gpu)
    }
}

/// An array that one launch may get several times, for parameters that are all slices of `Global`
/// cells. Any other overlap with a writable argument is an error. It cannot leave its thread.
#[derive(Debug, Clone, Copy)]
pub struct Aliased<'a, T>(&'a Device<[T]>, PhantomData<*mut T>);

impl<T: Flat> Device<[T]> {
    /// The array in a form that can be copied, and passed as several arguments.
    pub fn aliased(&mut self) -> Result<Aliased<'_, T>> {
        // This waits for cudarc's work on the array on other streams, as each launch that writes it would.
        let gpu = self.gpu.clone();
        drop(self.lend_mut(&gpu));
        let is_shared = gpu.cuda().is_some_and(|it| it.context().is_in_multi_stream_mode());
        if is_shared { gpu.wait() } else { Ok(()) }.map(|()| Aliased(self, PhantomData))
    }
}

impl<T: Flat> Array<T> for Aliased<'_, T> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn lend<'a>(&'a self, gpu: &'a Gpu) -> Lent<'a> {
        self.0.lend(gpu)
    }
}

impl<T: Flat> ArrayMut<T> for Aliased<'_, T> {
    fn lend_mut<'a>(&'a mut self, gpu: &'a Gpu) -> Lent<'a> {
        self.0.lend(gpu)
    }
}

macro_rules! from_cudarc {
    ($Trait:ident $lend:ident $pointer:ident [$($mutable:tt)?] $type:ty { $($more:item)? }) => {
        impl<T: Flat> $Trait<T> for $type {
            $($more)?

            fn $lend<'a>(&'a $($mutable)? self, gpu: &'a Gpu) -> Lent<'a> {
                let Some(stream) = gpu.cuda() else { return Lent::FOREIGN };
                let (count, context) = (self.len(), DeviceSlice::stream(self).context().cu_ctx());
                let (address, guard) = self.$pointer(stream);
                Lent { address, count, owner: Owner::Context(context), guard, home: None }
            }
        }
    };
    ($($type:ty),*; $($writable:ty),*) => {
        $(from_cudarc!(Array lend device_ptr [] $type { fn count(&self) -> usize { self.len() } });)*
        $(from_cudarc!(ArrayMut lend_mut device_ptr_mut [mut] $writable {});)*
    };
}

from_cudarc!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>; CudaSlice<T>, CudaViewMut<'_, T>);
