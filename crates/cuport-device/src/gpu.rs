#![allow(unsafe_code)]

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::{CudaContext, CudaFunction, CudaStream, result, sys};
use cuport_data::Event;

use crate::error::{Error, Result};
use crate::lent::Owner;
use crate::modules::Modules;
use crate::queue::Queue;
use crate::staging::Staging;
use crate::transfer::recording;

/// The compute capability that all kernels are built for, and so the oldest that can run them.
const OLDEST: (i32, i32) = (7, 5);

/// A function that the emulator exports. A call tells the emulator the offset and the size of each
/// array within the allocation at `base`, so that it can report an overrun of any one array.
pub(crate) type MarkArrays = extern "C" fn(base: u64, arrays: *const [u64; 2], count: usize) -> i32;

pub(crate) const NO_CUDARC: &str = "cudarc cannot work with `Gpu::cpu()`; use `Gpu::open()`";

/// A GPU, and the stream on which its work is ordered. Clones share both.
///
/// [`Gpu::cpu`] gives one whose memory is the host's, and whose kernels run on the CPU.
#[derive(Clone)]
pub struct Gpu {
    shared: Arc<Shared>,
    pub(crate) is_queued: bool,
}

struct Shared {
    /// `None` for [`Gpu::cpu`].
    stream: Option<Arc<CudaStream>>,
    /// The emulator's `cuportMarkArrays`. If it is set, uploads leave gaps between their inner arrays.
    mark_arrays: Option<MarkArrays>,
    /// The staging buffers that no host thread is using now.
    staging: Mutex<Vec<Staging>>,
    modules: Mutex<Modules>,
    /// Made when the first Rust kernel is launched.
    queue: Mutex<Option<Queue>>,
}

impl Gpu {
    /// The name of the first GPU, found without the cost of opening it. It is an error if that GPU
    /// is too old to run cuport's kernels.
    pub fn probe() -> Result<String> {
        // SAFETY: this loads libcuda, whose initialisers have no preconditions. Every other
        // cudarc call panics when the library is missing.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoDriver);
        }
        let device =
            result::init().and_then(|()| result::device::get(0)).map_err(Error::NoDevice)?;
        let name = result::device::get_name(device).map_err(Error::NoDevice)?;
        let ask = |which| {
            // SAFETY: the driver has just handed out this device.
            unsafe { result::device::get_attribute(device, which) }.map_err(Error::NoDevice)
        };
        let major = ask(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = ask(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        if (major, minor) < OLDEST {
            return Err(Error::TooOld(format!(
                "the {name} has compute capability {major}.{minor}, and cuport's code needs {}.{} or later",
                OLDEST.0, OLDEST.1
            )));
        }
        Ok(name)
    }

    /// As [`probe`](Self::probe), for a program whose PTX comes from this version of the CUDA toolkit.
    #[doc(hidden)]
    pub fn probe_for(toolkit: (u32, u32)) -> Result<String> {
        let (name, mut version) = (Self::probe()?, 0);
        // SAFETY: `probe` has loaded the library, and the pointer is to a local.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result().map_err(Error::NoDevice)?;
        let driver = (version as u32 / 1000, version as u32 % 1000 / 10);
        if driver < toolkit {
            return Err(Error::TooOld(format!(
                "the driver of the {name} is for CUDA {0}.{1}, and cannot load the PTX of CUDA {2}.{3} \
                 (update the driver, or set CUDA_HOME to a toolkit of version 12 or later that is no newer than it)",
                driver.0, driver.1, toolkit.0, toolkit.1
            )));
        }
        Ok(name)
    }

    /// Opens the first GPU. Without one this is an error, never a panic.
    pub fn open() -> Result<Self> {
        Self::probe()?;
        Ok(Self::on(CudaContext::new(0).map_err(Error::NoDevice)?.default_stream()))
    }

    fn on(stream: Arc<CudaStream>) -> Self {
        // SAFETY: there is a stream, so libcuda is loaded, and it stays loaded. Only the emulator
        // exports `cuportMarkArrays`, and it has the type `MarkArrays` there.
        let emulator = unsafe { sys::culib().get::<MarkArrays>(b"cuportMarkArrays\0") }
            .ok()
            .map(|symbol| *symbol);
        Self::new(Some(stream), emulator)
    }

    /// The CPU in the role of a GPU: it runs Rust kernels natively, on all cores, and needs no CUDA.
    pub fn cpu() -> Self {
        Self::new(None, None)
    }

    fn new(stream: Option<Arc<CudaStream>>, mark_arrays: Option<MarkArrays>) -> Self {
        recording::open_recording();
        let (staging, modules, queue) = Default::default();
        Self {
            shared: Arc::new(Shared { stream, mark_arrays, staging, modules, queue }),
            is_queued: false,
        }
    }

    /// The same GPU, on which the launch of a Rust kernel may return before the kernel has ended.
    ///
    /// Any other use of the GPU or of its memory first waits for those kernels. If one has failed, each
    /// such use and each later launch gives its error, until [`synchronize`](Self::synchronize) has returned it.
    #[must_use]
    pub fn queued(&self) -> Self {
        Self { is_queued: true, ..self.clone() }
    }

    /// Waits for the [`queued`](Self::queued) kernels. If one has failed, this returns its error, and the
    /// GPU can be used again.
    pub fn synchronize(&self) -> Result<()> {
        self.queue().as_mut().map_or(Ok(()), |queue| {
            queue.wait();
            queue.take()
        })
    }

    /// As `synchronize`, but a failure is kept.
    #[doc(hidden)]
    pub fn settle(&self) -> Result<()> {
        self.queue().as_mut().map_or(Ok(()), |queue| {
            queue.wait();
            queue.status()
        })
    }

    /// As `settle`, before cudarc gets to see the memory.
    #[track_caller]
    pub(crate) fn settle_or_panic(&self) {
        if let Err(error) = self.settle() {
            panic!(
                "a queued launch has failed; call `Gpu::synchronize` first to get its error: {error}"
            );
        }
    }

    /// Whether both have the same stream and the same queue.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// The same GPU, but its uploads put inner arrays side by side even on the emulator. That lets
    /// tests cover the layout that a real GPU gets.
    #[doc(hidden)]
    pub fn packed(&self) -> Self {
        Self::new(self.cuda().cloned(), None)
    }

    /// The GPU's name, or `CPU`.
    pub fn name(&self) -> Result<String> {
        Ok(self.cuda().map_or(Ok("CPU".into()), |stream| stream.context().name())?)
    }

    /// The cudarc stream.
    ///
    /// # Panics
    ///
    /// If this is [`Gpu::cpu`], which has none, or if a [`queued`](Self::queued) launch has failed.
    #[track_caller]
    pub fn stream(&self) -> &Arc<CudaStream> {
        self.settle_or_panic();
        recording::note(Event::Unseen);
        self.cuda().expect(NO_CUDARC)
    }

    pub(crate) fn cuda(&self) -> Option<&Arc<CudaStream>> {
        self.shared.stream.as_ref()
    }

    /// Waits for the copies that have been started.
    pub(crate) fn wait(&self) -> Result<()> {
        self.settle()?;
        Ok(self.cuda().map_or(Ok(()), |stream| stream.synchronize())?)
    }

    pub(crate) fn owner(&self) -> Owner {
        self.cuda().map_or(Owner::Cpu, |stream| Owner::Context(stream.context().cu_ctx()))
    }

    pub(crate) fn mark_arrays(&self) -> Option<MarkArrays> {
        self.shared.mark_arrays
    }

    pub(crate) fn keeps_arrays_apart(&self) -> bool {
        self.shared.mark_arrays.is_some()
    }

    pub(crate) fn queue(&self) -> MutexGuard<'_, Option<Queue>> {
        self.shared.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lends staging memory for a copy, once the queued kernels have ended well.
    pub(crate) fn staged<T>(&self, work: impl FnOnce(&mut Staging) -> Result<T>) -> Result<T> {
        self.settle()?;
        self.cuda().map_or(Ok(()), |stream| stream.context().bind_to_thread())?;
        let idle = || self.shared.staging.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = idle().pop();
        let mut staging = kept.map_or_else(|| Staging::new(self.cuda()), Ok)?;
        let outcome = work(&mut staging);
        idle().push(staging);
        outcome
    }

    pub(crate) fn function(
        &self,
        ptx: &'static str,
        entry: &'static str,
    ) -> std::result::Result<CudaFunction, result::DriverError> {
        let mut modules = self.shared.modules.lock().unwrap_or_else(PoisonError::into_inner);
        modules.function(self.cuda().expect(NO_CUDARC).context(), ptx, entry)
    }
}

/// `cuDeviceGetAttribute`, or `None` on the CPU.
pub fn device_attribute(gpu: &Gpu, number: i32) -> Result<Option<i32>> {
    type Get = unsafe extern "C" fn(*mut i32, i32, sys::CUdevice) -> sys::CUresult;
    let (Some(stream), mut value) = (gpu.cuda(), 0) else { return Ok(None) };
    // SAFETY: there is a stream, so libcuda is loaded. This is the function's type, with a number in place
    // of cudarc's enum, and the pointer is to a local.
    let status = unsafe {
        sys::culib()
            .get::<Get>(b"cuDeviceGetAttribute\0")
            .map(|get| get(&mut value, number, stream.context().cu_device()))
    };
    Ok(status.map_err(|_| Error::NoDriver)?.result().map(|()| Some(value))?)
}

/// The bytes of the GPU's memory that are free, and all of them, or `None` on the CPU.
pub fn device_memory(gpu: &Gpu) -> Result<Option<[u64; 2]>> {
    Ok(gpu
        .cuda()
        .map(|stream| stream.context().mem_get_info())
        .transpose()?
        .map(|(free, all)| [free as u64, all as u64]))
}

impl From<Arc<CudaStream>> for Gpu {
    fn from(stream: Arc<CudaStream>) -> Self {
        recording::note(Event::Unseen);
        Self::on(stream)
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cuda() {
            Some(stream) => f.debug_tuple("Gpu").field(&stream.context().ordinal()).finish(),
            None => f.write_str("Gpu(CPU)"),
        }
    }
}
