//! Gathers a kernel's arguments, launches it and waits for it.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::slice;

use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
use cudarc::driver::{DriverError, LaunchConfig, SyncOnDrop, result};

use crate::array::Lent;
use crate::error::{Error, Result};
use crate::flat::bytes_of;
use crate::{Array, ArrayMut, DeepCopy, Device, Flat, Gpu};

/// The blocks and threads of a launch. With no blocks, nothing is launched.
#[derive(Debug, Clone, Copy)]
pub struct Grid(LaunchConfig);

impl Grid {
    /// A row of `blocks` blocks, each a row of `threads` threads.
    pub fn new(blocks: usize, threads: u32) -> Self {
        // Too many blocks are an error at the launch.
        let grid_dim = (blocks.try_into().unwrap_or(u32::MAX), 1, 1);
        Self(LaunchConfig { grid_dim, block_dim: (threads, 1, 1), shared_mem_bytes: 0 })
    }

    /// At least `threads` threads, in blocks of 256.
    pub fn covering(threads: usize) -> Self {
        Self::new(threads.div_ceil(256), 256)
    }
}

/// For more dimensions, or dynamic shared memory.
impl From<LaunchConfig> for Grid {
    fn from(configuration: LaunchConfig) -> Self {
        Self(configuration)
    }
}

/// The arguments so far, which stay borrowed until [`run`](Self::run) has returned.
pub struct Launch<'a> {
    gpu: &'a Gpu,
    bytes: Vec<MaybeUninit<u8>>,
    starts: Vec<usize>,
    guards: Vec<SyncOnDrop<'a>>,
}

#[allow(missing_docs)] // There is a method for each form of parameter in `#[kernels]`.
impl<'a> Launch<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        Self { gpu, bytes: Vec::new(), starts: Vec::new(), guards: Vec::new() }
    }

    fn push<T: Flat>(mut self, values: &[T]) -> Self {
        self.starts.push(self.bytes.len());
        self.bytes.extend(bytes_of(values));
        self
    }

    fn hold(mut self, lent: Lent<'a>) -> Result<Self> {
        if lent.context != self.gpu.stream().context().cu_ctx() {
            return Err(Error::Invalid(
                "an argument is in the memory of another GPU or context; upload it to this one"
                    .into(),
            ));
        }
        self.guards.push(lent.guard);
        Ok(self)
    }

    fn memory(self, lent: Lent<'a>, counted: bool) -> Result<Self> {
        let launch = self.push(&[lent.address]);
        if counted { launch.push(&[lent.count]) } else { launch }.hold(lent)
    }

    pub fn value<T: Flat>(self, value: T) -> Result<Self> {
        Ok(self.push(slice::from_ref(&value)))
    }

    pub fn flag(self, value: bool) -> Result<Self> {
        self.value(u8::from(value))
    }

    pub fn by_value<T: DeepCopy>(self, value: &'a mut Device<T>) -> Result<Self> {
        let (raw, stream) = (value.raw()?, self.gpu.stream());
        self.push(&raw).hold(value.lend_mut(stream))
    }

    pub fn object<T>(self, value: &'a Device<T>) -> Result<Self> {
        let lent = value.lend(self.gpu.stream());
        self.memory(lent, false)
    }

    pub fn object_mut<T>(self, value: &'a mut Device<T>) -> Result<Self> {
        let lent = value.lend_mut(self.gpu.stream());
        self.memory(lent, false)
    }

    pub fn pointer<T>(self, array: &'a impl Array<T>) -> Result<Self> {
        let lent = array.lend(self.gpu.stream());
        self.memory(lent, false)
    }

    pub fn pointer_mut<T>(self, array: &'a mut impl ArrayMut<T>) -> Result<Self> {
        let lent = array.lend_mut(self.gpu.stream());
        self.memory(lent, false)
    }

    pub fn slice<T>(self, array: &'a impl Array<T>) -> Result<Self> {
        let lent = array.lend(self.gpu.stream());
        self.memory(lent, true)
    }

    pub fn slice_mut<T>(self, array: &'a mut impl ArrayMut<T>) -> Result<Self> {
        let lent = array.lend_mut(self.gpu.stream());
        self.memory(lent, true)
    }

    /// # Safety
    ///
    /// The arguments are those of `entry`, which is memory-safe with them on this grid.
    pub unsafe fn run(
        mut self,
        ptx: &'static str,
        entry: &'static str,
        name: &'static str,
        Grid(grid): Grid,
    ) -> Result<()> {
        let LaunchConfig { grid_dim, block_dim, shared_mem_bytes } = grid;
        if grid_dim.0.min(grid_dim.1).min(grid_dim.2) == 0 {
            return Ok(());
        }
        let (stream, failed) =
            (self.gpu.stream(), |cause: DriverError| Error::Kernel { name, cause });
        stream.context().bind_to_thread()?;
        let function = self.gpu.function(ptx, entry).map_err(failed)?;
        if shared_mem_bytes > 48 << 10 {
            function
                .set_attribute(
                    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                    shared_mem_bytes as i32,
                )
                .map_err(failed)?;
        }
        let bytes = self.bytes.as_mut_ptr();
        let mut arguments: Vec<_> =
            self.starts.iter().map(|&start| bytes.wrapping_add(start).cast()).collect();
        // SAFETY: the caller vouches for the kernel. Nothing between the launch and the wait can
        // return or panic, so it has ended before any argument is given back.
        unsafe {
            result::launch_kernel(
                function.cu_function(),
                grid_dim,
                block_dim,
                shared_mem_bytes,
                stream.cu_stream(),
                &mut arguments,
            )
            .and_then(|()| result::stream::synchronize(stream.cu_stream()))
        }
        .map_err(failed)
    }
}
