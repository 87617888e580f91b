//! Runs Rust kernels on a GPU, and collects their panics and what they print.
//!
//! The mailbox is a piece of pinned host memory, in which the first thread to panic leaves its report.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};
use std::{ptr, thread};

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{CudaFunction, CudaModule, CudaStream, DriverError, result};
use cuport_kernel::__private::kernel::{self, MOST_PRINTED, State};

use crate::compiled::Compiled;
use crate::error::{Error, Panic, Result};
use crate::printing;

/// How long a kernel's other threads get to end after a panic, before they are stopped by force.
const GRACE: Duration = Duration::from_secs(5);
/// Once a launch has run this long, the host stops spinning and sleeps between its queries of the
/// stream.
const LONG_LAUNCH: Duration = Duration::from_millis(100);

type DriverResult<T> = std::result::Result<T, DriverError>;

pub(crate) struct Mailbox {
    stream: Arc<CudaStream>,
    /// The address of the `kernel::Mailbox` in pinned memory.
    address: usize,
    /// The kernels that have been loaded, by the address of their PTX.
    kernels: HashMap<usize, Arc<Loaded>>,
}

/// A loaded Rust kernel. Each has a CUDA module of its own.
struct Loaded {
    module: Arc<CudaModule>,
    kernel: CudaFunction,
    /// `cuport_stop`, a kernel that only traps, and so ends a launch by force. It is loaded
    /// beforehand, because loading a function waits for the kernels that are running.
    stopper: CudaFunction,
}

impl Loaded {
    fn reset(&self, stream: &Arc<CudaStream>, mailbox: usize) -> DriverResult<()> {
        let state = State { failed: 0, printed: 0, mailbox: mailbox as u64 };
        // SAFETY: `State` is three `u64`s, with no padding.
        let bytes: [u8; 24] = unsafe { std::mem::transmute(state) };
        stream.memcpy_htod(&bytes, &mut self.module.get_global("cuport_state", stream)?)?;
        stream.synchronize()
    }

    fn print(&self, stream: &Arc<CudaStream>, name: &str) -> DriverResult<()> {
        let read = |variable: &str, range: std::ops::Range<usize>| {
            let bytes =
                stream.clone_dtoh(&self.module.get_global(variable, stream)?.slice(range))?;
            stream.synchronize().map(|()| bytes)
        };
        let start = std::mem::offset_of!(State, printed);
        let claimed =
            read("cuport_state", start..start + 8)?.try_into().map_or(0, usize::from_le_bytes);
        if claimed > 0 {
            printing::print(&read("cuport_printed", 0..claimed.min(MOST_PRINTED))?);
        }
        if claimed > MOST_PRINTED {
            eprintln!(
                "cuport: `{name}` printed more than {} MiB, and the rest is lost; print from fewer threads",
                MOST_PRINTED >> 20
            );
        }
        Ok(())
    }
}

impl Mailbox {
    pub(crate) fn new(stream: &Arc<CudaStream>) -> Result<Self> {
        let address = allocate_mapped(stream, size_of::<kernel::Mailbox>())?;
        Ok(Self { stream: stream.clone(), address, kernels: HashMap::new() })
    }

    fn load(&mut self, ptx: &'static str) -> DriverResult<Arc<Loaded>> {
        let place = match self.kernels.entry(ptx.as_ptr().addr()) {
            Entry::Occupied(known) => return Ok(known.get().clone()),
            Entry::Vacant(place) => place,
        };
        let module = self.stream.context().load_module(ptx.into())?;
        // The first line of the PTX ends with the name of the kernel's entry.
        let entry = ptx.lines().next().and_then(|line| line.rsplit(' ').next()).unwrap_or_default();
        let kernel = module.load_function(entry)?;
        let stopper = module.load_function("cuport_stop")?;
        let loaded = Loaded { module, kernel, stopper };
        loaded.reset(&self.stream, self.address)?;
        Ok(place.insert(Arc::new(loaded)).clone())
    }

    /// Loads the kernel, calls `enqueue` to launch it, and returns once the kernel has ended.
    pub(crate) fn run(
        &mut self,
        kernel: &Compiled,
        enqueue: impl FnOnce(&CudaFunction) -> DriverResult<()>,
    ) -> Result<()> {
        let failed = |cause: DriverError| Error::Kernel { name: kernel.name, cause };
        let loaded = self.load(kernel.ptx()?).map_err(failed)?;
        enqueue(&loaded.kernel).map_err(failed)?;
        let mut ended = self.wait(&loaded.stopper);
        let panic = self.take(kernel);
        if ended.is_ok() && kernel.may_print() {
            ended = loaded.print(&self.stream, kernel.name);
        }
        if ended.is_ok() && (kernel.may_print() || panic.is_some()) {
            ended = loaded.reset(&self.stream, self.address);
        }
        match panic {
            Some(panic) => {
                Err(Error::Panic(Box::new(Panic { gpu_is_usable: ended.is_ok(), ..panic })))
            }
            None => ended.map_err(failed),
        }
    }

    fn is_full(&self) -> &AtomicU32 {
        // SAFETY: the field lasts as long as `self`, and a kernel writes it in one access.
        unsafe { AtomicU32::from_ptr(&raw mut (*(self.address as *mut kernel::Mailbox)).is_full) }
    }

    /// Waits for the kernel, and stops it with `stopper` if it still runs `GRACE` after a panic. The
    /// kernel's arguments are only borrowed, so nothing here may panic or return while the kernel runs.
    fn wait(&self, stopper: &CudaFunction) -> DriverResult<()> {
        let (start, mut panicked, mut stopped) = (Instant::now(), None, false);
        loop {
            // SAFETY: the stream is alive.
            match unsafe { sys::cuStreamQuery(self.stream.cu_stream()) } {
                CUresult::CUDA_ERROR_NOT_READY => {}
                ended => return ended.result(),
            }
            if start.elapsed() < LONG_LAUNCH {
                continue;
            }
            thread::sleep(Duration::from_micros(100));
            if !stopped
                && self.is_full().load(Ordering::Acquire) != 0
                && panicked.get_or_insert_with(Instant::now).elapsed() > GRACE
            {
                stopped = stop(stopper).is_ok();
            }
        }
    }

    fn take(&self, kernel: &Compiled) -> Option<Panic> {
        if self.is_full().swap(0, Ordering::Acquire) == 0 {
            return None;
        }
        // SAFETY: no kernel that knows the mailbox's address is running, and any bytes are a `Mailbox`.
        let report = unsafe { &mut *(self.address as *mut kernel::Mailbox) };
        let text =
            |room: &[u8], bytes: u64| printing::rendered(&room[..room.len().min(bytes as usize)]);
        let [has_numbers, numbers @ ..] = std::mem::take(&mut report.numbers);
        let mut message = text(&report.message, report.message_bytes);
        for number in numbers.into_iter().filter(|_| has_numbers != 0) {
            message = message.replacen("{}", &number.to_string(), 1);
        }
        Some(Panic {
            kernel: kernel.name,
            message,
            file: kernel.spelt_as_on_host(&text(&report.file, report.file_bytes)),
            line: report.line,
            block: report.block,
            thread: report.thread,
            gpu_is_usable: true,
        })
    }
}

/// Launches `stopper` on a stream of its own. Its trap ends all kernels of the context, and leaves
/// the context unusable.
fn stop(stopper: &CudaFunction) -> DriverResult<()> {
    let (mut stream, flags) = (ptr::null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
    // SAFETY: the kernel takes no arguments and touches no memory. The driver clamps the priority
    // of -100 to the highest that it has.
    unsafe {
        sys::cuStreamCreateWithPriority(&mut stream, flags, -100).result()?;
        result::launch_kernel(stopper.cu_function(), (1, 1, 1), (1, 1, 1), 0, stream, &mut [])
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        // SAFETY: `new` allocated the mailbox, and `run` leaves no kernel running.
        unsafe { free_mapped(&self.stream, self.address) };
    }
}

/// Allocates zeroed, pinned host memory that kernels reach at the same address as the host.
pub(crate) fn allocate_mapped(stream: &CudaStream, bytes: usize) -> Result<usize> {
    stream.context().bind_to_thread()?;
    // SAFETY: the memory is zeroed before anything reads it.
    unsafe {
        let start = result::malloc_host(bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
        start.cast::<u8>().write_bytes(0, bytes);
        Ok(start as usize)
    }
}

/// # Safety
///
/// `address` is from [`allocate_mapped`], and nothing uses it any more.
pub(crate) unsafe fn free_mapped(stream: &CudaStream, address: usize) {
    let _ = stream.context().bind_to_thread();
    // SAFETY: the caller's promise.
    let _ = unsafe { result::free_host(address as *mut _) };
}
