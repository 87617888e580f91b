//! Runs Rust kernels on a GPU, and keeps track of those that may not have ended.
//!
//! The failure of a launch is kept until it is taken, and no kernel is launched meanwhile.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::panic::Location;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{ptr, thread};

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{CudaFunction, CudaModule, CudaStream, DriverError, result};
use cuport_kernel::__private::kernel::{MOST_PRINTED, State};

use crate::compiled::Compiled;
use crate::error::{Error, Panic, Result};
use crate::mailbox::Mailbox;
use crate::printing;

/// How long a kernel's other threads get to end after a panic, before they are stopped by force.
const GRACE: Duration = Duration::from_secs(5);
/// Once a launch has run this long, the host stops spinning and sleeps between its queries of the
/// stream.
const LONG_LAUNCH: Duration = Duration::from_millis(100);
/// The driver blocks a launch if about 1,000 are queued, and a blocked thread could not stop a kernel.
const MOST_QUEUED: usize = 256;
/// A kernel that is launched with more shapes of block than this is compiled once more, for any.
const MOST_SHAPES: usize = 3;

type DriverResult<T> = std::result::Result<T, DriverError>;

/// The block that a kernel is compiled for, or `None` for any.
type Shape = Option<[u32; 3]>;

/// The line that has queued a launch, or `None` for a launch that waits.
pub(crate) type Site = Option<&'static Location<'static>>;

pub(crate) struct Queue {
    stream: Arc<CudaStream>,
    mailbox: Mailbox,
    loaded: Vec<Loaded>,
    /// The index in `loaded`, by the addresses of the PTX and of the site, and by the shape of the block.
    indices: HashMap<[usize; 2], Vec<(Shape, usize)>>,
    /// The number of launches since the last wait, and the index of the last one's kernel.
    queued: usize,
    last: usize,
    failure: Option<std::result::Result<Panic, (&'static str, DriverError)>>,
}

/// A Rust kernel in a CUDA module of its own. It is loaded once for each site, so that a panic can name that.
struct Loaded {
    compiled: Compiled,
    site: Site,
    module: Arc<CudaModule>,
    kernel: CudaFunction,
    /// `cuport_stop`, a kernel that only traps, and so ends a launch by force. It is loaded
    /// beforehand, because loading a function waits for the kernels that are running.
    stopper: CudaFunction,
}

impl Loaded {
    fn print(&self, stream: &Arc<CudaStream>) -> DriverResult<()> {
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
                "cuport: `{}` printed more than {} MiB, and the rest is lost; print from fewer threads",
                self.compiled.name,
                MOST_PRINTED >> 20
            );
        }
        Ok(())
    }
}

impl Queue {
    pub(crate) fn new(stream: &Arc<CudaStream>) -> Result<Self> {
        let (loaded, indices, queued, last, failure) = Default::default();
        let (stream, mailbox) = (stream.clone(), Mailbox::new(stream)?);
        Ok(Self { stream, mailbox, loaded, indices, queued, last, failure })
    }

    fn reset(&self, index: usize) -> DriverResult<()> {
        let mailbox = self.mailbox.address();
        let state = State { failed: 0, printed: 0, mailbox, sender: index as u64 };
        // SAFETY: `State` is four `u64`s, with no padding.
        let bytes: [u8; 32] = unsafe { std::mem::transmute(state) };
        let mut variable = self.loaded[index].module.get_global("cuport_state", &self.stream)?;
        self.stream.memcpy_htod(&bytes, &mut variable)?;
        self.stream.synchronize()
    }

    fn load(&mut self, compiled: Compiled, ptx: &str, site: Site) -> DriverResult<usize> {
        let module = self.stream.context().load_module(ptx.into())?;
        // The first line of the PTX ends with the name of the kernel's entry.
        let entry = ptx.lines().next().and_then(|line| line.rsplit(' ').next()).unwrap_or_default();
        let (kernel, stopper) =
            (module.load_function(entry)?, module.load_function("cuport_stop")?);
        self.loaded.push(Loaded { compiled, site, module, kernel, stopper });
        self.reset(self.loaded.len() - 1).map(|()| self.loaded.len() - 1)
    }

    /// Loads the kernel, and calls `enqueue` to launch it. Unless `may_go_on`, the kernel has ended when this returns.
    pub(crate) fn launch(
        &mut self,
        kernel: Compiled,
        threads: [u32; 3],
        site: Site,
        may_go_on: bool,
        enqueue: impl FnOnce(&CudaFunction) -> DriverResult<()>,
    ) -> Result<()> {
        let failed = |cause: DriverError| Error::Kernel { name: kernel.name, cause };
        let ptx = kernel.ptx()?;
        let key = [ptx.as_ptr().addr(), site.map_or(0, |it| ptr::from_ref(it).addr())];
        let shapes = self.indices.entry(key).or_default();
        let shape = Some(threads).filter(|_| shapes.len() < MOST_SHAPES);
        let known = shapes.iter().find(|it| it.0.is_none_or(|own| own == threads)).map(|it| it.1);
        if known.is_none() || !may_go_on || self.queued == MOST_QUEUED || self.mailbox.is_full() {
            self.wait();
        }
        self.status()?;
        self.last = known
            .map_or_else(|| self.load(kernel, &specialised(ptx, shape), site), Ok)
            .map_err(failed)?;
        self.indices.entry(key).or_default().extend(known.is_none().then_some((shape, self.last)));
        enqueue(&self.loaded[self.last].kernel).map_err(failed)?;
        self.queued += 1;
        if may_go_on && !kernel.may_print() {
            return Ok(());
        }
        self.wait();
        if site.is_some() { self.status() } else { self.take() }
    }

    /// The failure that is kept.
    pub(crate) fn status(&self) -> Result<()> {
        match self.failure.clone() {
            None => Ok(()),
            Some(Ok(panic)) => Err(Error::Panic(Box::new(panic))),
            Some(Err((name, cause))) => Err(Error::Kernel { name, cause }),
        }
    }

    /// As `status`, but the failure is kept no longer.
    pub(crate) fn take(&mut self) -> Result<()> {
        self.status().inspect_err(|_| self.failure = None)
    }

    /// Returns when all kernels have ended.
    pub(crate) fn wait(&mut self) {
        if std::mem::take(&mut self.queued) == 0 {
            return;
        }
        let (last, bound) = (&self.loaded[self.last], self.stream.context().bind_to_thread());
        let mut ended = self.poll(&last.stopper).and(bound);
        // SAFETY: no kernel that knows the mailbox's address is running.
        let report = unsafe { self.mailbox.take() };
        if last.compiled.may_print() {
            ended =
                ended.and_then(|()| last.print(&self.stream)).and_then(|()| self.reset(self.last));
        }
        self.failure = match report {
            Some(report) => {
                let Loaded { compiled, site, .. } = self.loaded.get(report.sender).unwrap_or(last);
                ended =
                    ended.and_then(|()| (0..self.loaded.len()).try_for_each(|it| self.reset(it)));
                Some(Ok(Panic {
                    queued_at: *site,
                    gpu_is_usable: ended.is_ok(),
                    ..report.of(compiled)
                }))
            }
            None => ended.err().map(|cause| Err((last.compiled.name, cause))),
        };
    }

    /// Waits for the stream, and stops it with `stopper` if it still runs `GRACE` after a panic. A
    /// kernel's arguments may be only borrowed, so nothing here may panic or return while it runs.
    fn poll(&self, stopper: &CudaFunction) -> DriverResult<()> {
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
                && self.mailbox.is_full()
                && panicked.get_or_insert_with(Instant::now).elapsed() > GRACE
            {
                stopped = stop(stopper).is_ok();
            }
        }
    }
}

/// Tells the driver's compiler the shape of the block, with which it drops the checks of many indices. Also, a
/// kernel that may have 1,024 threads would get no more than 64 registers.
fn specialised(ptx: &str, shape: Shape) -> String {
    let Some([x, y, z]) = shape else { return ptx.into() };
    let required =
        ptx.replacen("\n.maxntid 1024, 1, 1\n", &format!("\n.reqntid {x}, {y}, {z}\n"), 1);
    let known = |ptx: String, (axis, size): (char, u32)| {
        ptx.replace(&format!(", %ntid.{axis};\n"), &format!(", {size};\n"))
    };
    [('x', x), ('y', y), ('z', z)].into_iter().fold(required, known)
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

impl Drop for Queue {
    /// The kernels need their modules and the mailbox until they have ended.
    fn drop(&mut self) {
        self.wait();
        if let Err(error) = self.take() {
            eprintln!(
                "cuport: a queued launch has failed, and `Gpu::synchronize` was not called: {error}"
            );
        }
    }
}
