//! What a kernel takes as an array.

use cudarc::driver::{
    CudaSlice, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop, sys,
};

use crate::{DeepCopy, Device, Flat, Gpu};

/// Device memory that is lent to work on a stream, such as a launch or a copy.
///
/// No other crate can name this type, so no other crate can implement `Array` or `ArrayMut`.
pub struct Lent<'a> {
    pub(crate) address: u64,
    pub(crate) count: usize,
    pub(crate) owner: Owner,
    pub(crate) guard: SyncOnDrop<'a>,
}

/// Whose kernels can reach an allocation: those of one CUDA context, or those that run on the CPU.
#[derive(PartialEq)]
pub(crate) enum Owner {
    Context(sys::CUcontext),
    Cpu,
    /// The memory is CUDA's, but the `Gpu` that wants to borrow it is `Gpu::cpu`. No `Gpu` has this
    /// owner, so the launch is refused.
    Other,
}

impl Lent<'_> {
    pub(crate) const FOREIGN: Self =
        Self { address: 0, count: 0, owner: Owner::Other, guard: SyncOnDrop::Sync(None) };
}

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

macro_rules! from_cudarc {
    ($Trait:ident $lend:ident $pointer:ident [$($mutable:tt)?] $type:ty { $($more:item)? }) => {
        impl<T: Flat> $Trait<T> for $type {
            $($more)?

            fn $lend<'a>(&'a $($mutable)? self, gpu: &'a Gpu) -> Lent<'a> {
                let Some(stream) = gpu.cuda() else { return Lent::FOREIGN };
                let (count, context) = (self.len(), DeviceSlice::stream(self).context().cu_ctx());
                let (address, guard) = self.$pointer(stream);
                Lent { address, count, owner: Owner::Context(context), guard }
            }
        }
    };
    ($($type:ty),*; $($writable:ty),*) => {
        $(from_cudarc!(Array lend device_ptr [] $type { fn count(&self) -> usize { self.len() } });)*
        $(from_cudarc!(ArrayMut lend_mut device_ptr_mut [mut] $writable {});)*
    };
}

from_cudarc!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>; CudaSlice<T>, CudaViewMut<'_, T>);
