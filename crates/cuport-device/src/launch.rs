//! Gathers a kernel's arguments, and launches it.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Range;
use std::panic::Location;
use std::slice;

use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
use cudarc::driver::{CudaFunction, CudaStream, DriverError, SyncOnDrop, result};
use cuport_data::Event;
use cuport_kernel::{Plain, Stored};

use crate::compiled::Compiled;
use crate::error::{Error, Panic, Result};
use crate::lent::Lent;
use crate::queue::Queue;
use crate::transfer::flat::bytes_of;
use crate::transfer::recording;
use crate::{Array, ArrayMut, DeepCopy, Device, Flat, Gpu, Grid, cpu, printing};

/// The most bytes that a kernel's arguments may take. This is the limit of a GPU from 2018, and the
/// driver's limit for the PTX version that the kernels use.
const MOST_ARGUMENT_BYTES: usize = 4096;
/// The address that a kernel gets for memory of no size.
const NOWHERE: u64 = 256;

/// A launch that is being prepared: the arguments added so far, which stay borrowed until the
/// kernel has ended or is queued.
pub struct Launch<'a> {
    gpu: &'a Gpu,
    bytes: Vec<MaybeUninit<u8>>,
    starts: Vec<usize>,
    guards: Vec<SyncOnDrop<'a>>,
    /// The addresses of each array, and what the kernel may do with it.
    arrays: Vec<(Range<u64>, Access)>,
    /// Whether the kernel may outlast the borrows. It may if `gpu` is queued, and is the home of all the arrays.
    may_go_on: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Cells,
    /// A C++ kernel writes it, and may count on having it alone.
    Alone,
}

impl<'a> Launch<'a> {
    /// Starts a launch that has no arguments yet.
    pub fn new(gpu: &'a Gpu) -> Self {
        let (bytes, starts, guards, arrays) = Default::default();
        Self { gpu, bytes, starts, guards, arrays, may_go_on: gpu.is_queued }
    }

    /// Records the launch for the matrix, unless it runs on the CPU. A launch with an empty grid is
    /// recorded too, because a legacy program that has no items often still launches one idle block.
    fn note(&self) {
        self.gpu.cuda().inspect(|_| recording::note(Event::Launch));
    }

    fn push<T: Plain>(&mut self, values: &[T]) {
        self.starts.push(self.bytes.len());
        self.bytes.extend(bytes_of(values));
    }

    fn hold(&mut self, lent: Lent<'a>) -> Result<()> {
        if lent.owner != self.gpu.owner() {
            return Err(Error::Invalid(
                "an argument is in the memory of another GPU or context; upload it to this one"
                    .into(),
            ));
        }
        if !lent.home.is_some_and(|home| home.is(self.gpu)) {
            self.may_go_on = false;
            lent.home.map_or(Ok(()), Gpu::settle)?;
        }
        self.guards.push(lent.guard);
        Ok(())
    }

    fn memory<T>(&mut self, lent: Lent<'a>, counted: bool, access: Access) -> Result<()> {
        // Only what is aliased on purpose can be lent twice if it is written.
        let own = lent.address..lent.address + (lent.count * size_of::<T>()) as u64;
        let overlaps = |other: &Range<u64>| own.start.max(other.start) < own.end.min(other.end);
        if self
            .arrays
            .iter()
            .any(|(other, its)| overlaps(other) && (*its != access || access == Access::Alone))
        {
            return Err(Error::Invalid("one array is passed twice and is written; each such parameter has to be a slice of `Global` cells".into()));
        }
        self.arrays.push((own, access));
        self.push(&[lent.address]);
        if counted {
            self.push(&[lent.count]);
        }
        self.hold(lent)
    }

    /// # Safety
    ///
    /// The arguments match the parameters of `function`, which is memory-safe with them on this
    /// grid. Unless `may_go_on`, the caller waits for the kernel to end before `self` is dropped, whatever happens.
    pub(crate) unsafe fn enqueue(
        &mut self,
        stream: &CudaStream,
        function: &CudaFunction,
        Grid { blocks, threads, shared_bytes, .. }: Grid,
    ) -> std::result::Result<(), DriverError> {
        // A block has only 48 KiB for static and dynamic shared memory together, unless the kernel
        // asks for more through this attribute.
        if shared_bytes > 0
            && shared_bytes.saturating_add(function.shared_size_bytes()? as u32) > 48 << 10
        {
            function.set_attribute(
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                shared_bytes as i32,
            )?;
        }
        let bytes = self.bytes.as_mut_ptr();
        let mut arguments: Vec<_> =
            self.starts.iter().map(|&start| bytes.wrapping_add(start).cast()).collect();
        let (function, stream) = (function.cu_function(), stream.cu_stream());
        // SAFETY: the caller's promise.
        unsafe {
            result::launch_kernel(
                function,
                blocks.into(),
                threads.into(),
                shared_bytes,
                stream,
                &mut arguments,
            )
        }
    }
}

/// Each public method but `start` adds an argument for one form of parameter in `#[kernel]`. The methods
/// for device memory return its address and its length, which the kernel's body needs on the CPU.
#[allow(missing_docs)]
impl<'a> Launch<'a> {
    pub fn plain<T: Plain>(&mut self, value: &T) {
        const {
            assert!(
                align_of::<T>() <= 16,
                "a kernel's argument is aligned to at most 16; pass it as `&T`"
            )
        };
        if size_of::<T>() > 0 {
            self.push(slice::from_ref(value));
        }
    }

    fn checked<T: Stored>(
        &mut self,
        mut lent: Lent<'a>,
        counted: bool,
        access: Access,
    ) -> Result<(usize, usize)> {
        const { assert!(align_of::<T::InMemory>() <= 256, "device memory is aligned to at most 256") };
        // The kernel gets a reference, which must not be null, but the address of an empty cudarc
        // slice may be null. So memory of no size gets an aligned dummy address.
        if lent.count == 0 || size_of::<T::InMemory>() == 0 {
            lent.address = NOWHERE;
        }
        let place = (lent.address as usize, lent.count);
        self.memory::<T::InMemory>(lent, counted, access).map(|()| place)
    }

    pub fn array<T: Stored>(&mut self, array: &'a impl Array<T>) -> Result<(usize, usize)> {
        self.checked::<T>(array.lend(self.gpu), true, Access::Read)
    }

    pub fn cells<T: Stored>(&mut self, array: &'a mut impl ArrayMut<T>) -> Result<(usize, usize)> {
        self.checked::<T>(array.lend_mut(self.gpu), true, Access::Cells)
    }

    pub fn single<T: Stored>(&mut self, value: &'a Device<T>) -> Result<(usize, usize)> {
        self.checked::<T>(value.lend(self.gpu), false, Access::Read)
    }

    pub fn cell<T: Stored>(&mut self, value: &'a mut Device<T>) -> Result<(usize, usize)> {
        self.checked::<T>(value.lend_mut(self.gpu), false, Access::Cells)
    }

    /// Launches a Rust kernel. `Gpu::cpu` runs `body`, and any other `Gpu` runs the PTX.
    ///
    /// # Safety
    ///
    /// `kernel` and the arguments are from one expansion of `#[kernel]`.
    #[track_caller]
    pub unsafe fn start(
        mut self,
        kernel: Compiled,
        grid: Grid,
        body: &cpu::Body<'_>,
    ) -> Result<()> {
        self.note();
        if grid.is_empty() {
            return Ok(());
        }
        grid.check_limits(kernel.name, kernel.max_threads)?;
        if self.bytes.len() > MOST_ARGUMENT_BYTES {
            return Err(Error::Invalid(format!(
                "the arguments of `{}` take {} bytes, and the limit is {MOST_ARGUMENT_BYTES}; upload the large ones, and pass them as `&T`",
                kernel.name,
                self.bytes.len()
            )));
        }
        if kernel.may_print() {
            printing::flush_output();
        }
        let site = Some(Location::caller()).filter(|_| self.gpu.is_queued);
        let Some(stream) = self.gpu.cuda() else {
            return cpu::run(&kernel, grid, body).map_err(|error| match error {
                Error::Panic(panic) => Error::Panic(Box::new(Panic { queued_at: site, ..*panic })),
                other => other,
            });
        };
        stream.context().bind_to_thread()?;
        let mut queue = self.gpu.queue();
        let queue = match &mut *queue {
            Some(queue) => queue,
            none => none.insert(Queue::new(stream)?),
        };
        // SAFETY: the kernel is safe Rust, and its fingerprint shows that it takes these arguments.
        // `check_limits` has held the block to `max_threads`, and the queue waits unless `may_go_on`.
        queue.launch(kernel, grid.threads, site, self.may_go_on, |function| unsafe {
            self.enqueue(stream, function, grid)
        })
    }
}

/// There is a method for each form of parameter in `#[kernels]`.
#[allow(missing_docs)]
impl<'a> Launch<'a> {
    pub fn value<T: Flat>(mut self, value: T) -> Result<Self> {
        self.push(slice::from_ref(&value));
        Ok(self)
    }

    pub fn flag(self, value: bool) -> Result<Self> {
        self.value(u8::from(value))
    }

    pub fn by_value<T: DeepCopy>(mut self, value: &'a mut Device<T>) -> Result<Self> {
        self.push(&value.raw()?);
        self.hold(value.lend_mut(self.gpu)).map(|()| self)
    }

    pub fn object<T>(mut self, value: &'a Device<T>) -> Result<Self> {
        self.memory::<()>(value.lend(self.gpu), false, Access::Read).map(|()| self)
    }

    pub fn object_mut<T>(mut self, value: &'a mut Device<T>) -> Result<Self> {
        self.memory::<()>(value.lend_mut(self.gpu), false, Access::Alone).map(|()| self)
    }

    pub fn pointer<T>(mut self, array: &'a impl Array<T>) -> Result<Self> {
        self.memory::<T>(array.lend(self.gpu), false, Access::Read).map(|()| self)
    }

    pub fn pointer_mut<T>(mut self, array: &'a mut impl ArrayMut<T>) -> Result<Self> {
        self.memory::<T>(array.lend_mut(self.gpu), false, Access::Alone).map(|()| self)
    }

    pub fn slice<T>(mut self, array: &'a impl Array<T>) -> Result<Self> {
        self.memory::<T>(array.lend(self.gpu), true, Access::Read).map(|()| self)
    }

    pub fn slice_mut<T>(mut self, array: &'a mut impl ArrayMut<T>) -> Result<Self> {
        self.memory::<T>(array.lend_mut(self.gpu), true, Access::Alone).map(|()| self)
    }

    /// Refuses a 2-D or 3-D grid, which the promise of a `safe fn` does not cover.
    pub fn in_a_row(self, name: &str, grid: Grid) -> Result<Self> {
        grid.check_row(name).map(|()| self)
    }

    /// # Safety
    ///
    /// The arguments are those of `entry`, which is memory-safe with them on this grid.
    pub unsafe fn run(
        mut self,
        ptx: &'static str,
        entry: &'static str,
        name: &'static str,
        grid: Grid,
    ) -> Result<()> {
        self.note();
        if grid.is_empty() {
            return Ok(());
        }
        let stream = self.gpu.cuda().ok_or_else(|| {
            Error::Invalid(format!("the kernel `{name}` is C++, and `Gpu::cpu()` runs only Rust kernels; port it, or use a GPU"))
        })?;
        let failed = |cause: DriverError| Error::Kernel { name, cause };
        self.gpu.settle()?;
        stream.context().bind_to_thread()?;
        let function = self.gpu.function(ptx, entry).map_err(failed)?;
        // SAFETY: the caller vouches for the kernel. Nothing between the launch and the wait can
        // return or panic, so it has ended before any argument is given back.
        unsafe {
            self.enqueue(stream, &function, grid)
                .and_then(|()| result::stream::synchronize(stream.cu_stream()))
        }
        .map_err(failed)
    }
}
