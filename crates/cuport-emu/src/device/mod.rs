//! The one emulated device, and all the state that goes with it. Each module here adds the methods of one topic.

mod allocate;
mod arguments;
mod bindings;
pub(crate) mod context;
pub(crate) mod copy;
pub(crate) mod ending;
pub(crate) mod findings;
#[allow(unsafe_code)] // Registers handlers with libc.
mod fork;
pub(crate) mod launch;
mod leaks;
pub(crate) mod libraries;
pub(crate) mod modules;
mod pending;
mod replay;
#[allow(unsafe_code)] // Installs a signal handler.
pub(crate) mod signal;
pub(crate) mod textures;
pub(crate) mod unchecked;
pub(crate) mod unwritten;
pub(crate) mod variation;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use bytemuck::NoUninit;
use cuport_ptx::{Image, Memory, Site};
use cuport_replay::Replayer;
use rangemap::RangeMap;

use self::allocate::Pinned;
use self::arguments::ArgumentChecks;
use self::bindings::Bindings;
use self::findings::Journal;
use self::leaks::Leaks;
use self::libraries::Libraries;
use self::modules::Modules;
use self::unchecked::UncheckedErrors;
use self::unwritten::UnwrittenCopies;
use crate::attributes::CAPACITY;
use crate::buffers::Buffers;
use crate::error::{Error, Result};
use crate::process::structs::FromC;
use crate::process::{self, Pointer, guard, heap};
use crate::sites::Sites;
use crate::streams::{Streams, WaitTarget};

/// The default limits, indexed by `cudaLimit`: the sizes of the stack, the `printf` buffer and the
/// heap.
const LIMITS: [u64; 3] = [1024, 1 << 20, 8 << 20];

pub(crate) struct Device {
    pub(crate) memory: Memory,
    pub(crate) modules: Modules,
    pub(crate) streams: Streams,
    pub(crate) arrays: HashMap<u64, Image>,
    /// The number of texture and surface objects so far.
    pub(crate) objects: u64,
    pub(crate) launches: u64,
    pub(crate) libraries: Libraries,
    pub(crate) pinned: Pinned,
    pub(crate) sites: Sites,
    pub(crate) journal: Journal,
    /// The state of `cuport replay`. Its plan is read at first use, so that the program starts with the
    /// same heap as in a run without a replay.
    pub(crate) replayer: LazyLock<Option<Replayer>>,
    /// A kernel's failure, which every later call returns.
    pub(crate) sticky: Option<Error>,
    /// What kernels have printed since the host last waited for them.
    pub(crate) printed: Vec<u8>,
    pub(crate) limits: [u64; 3],
    pub(crate) flags: u32,
    /// The context's reference count, which `cuCtxCreate` and `cuDevicePrimaryCtxRetain` raise.
    pub(crate) holds: u32,
    /// Whether this process was forked from one that had used CUDA.
    pub(crate) is_inherited: bool,
    /// The name of the call in progress.
    pub(crate) call: &'static str,
    /// Whether the call in progress uses the per-thread default stream (a `_ptds` or `_ptsz` name).
    pub(crate) is_per_thread: bool,
    /// The stream of the call in progress, if that call is an asynchronous form such as
    /// `cudaMemcpyAsync`.
    pub(crate) asynchronous: Option<u64>,
    /// Why the call in progress fails, where there is more to say than the error's name.
    pub(crate) cause: Option<String>,
    pub(crate) unchecked: UncheckedErrors,
    pub(crate) leaks: Leaks,
    pub(crate) bindings: Bindings,
    pub(crate) gaps: UnwrittenCopies,
    pub(crate) arguments: ArgumentChecks,
    pub(crate) buffers: Buffers,
    /// The sealed pages of each device variable's stand-in (see `modules`). Each range maps to itself,
    /// so that a lookup by address gives the whole range.
    pub(crate) sealed: RangeMap<u64, Range<u64>>,
}

static DEVICE: LazyLock<Mutex<Device>> = LazyLock::new(|| {
    // This library has its own copy of the standard library, so setting the panic hook does not affect
    // a program that is written in Rust.
    std::panic::set_hook(Box::new(|panic| {
        findings::unsupported(&format!("this program, because of a bug in cuport: it {panic}"))
    }));
    heap::watch();
    fork::watch();
    Mutex::new(Device {
        memory: Memory::new(CAPACITY),
        modules: Modules::default(),
        streams: Streams::default(),
        arrays: HashMap::new(),
        objects: 0,
        launches: 0,
        libraries: Libraries::default(),
        pinned: Pinned::default(),
        sites: Sites::default(),
        journal: Journal::from_environment(),
        replayer: LazyLock::new(crate::device::replay::from_environment),
        sticky: None,
        printed: Vec::new(),
        limits: LIMITS,
        flags: 0,
        holds: 0,
        is_inherited: false,
        call: "",
        is_per_thread: false,
        asynchronous: None,
        cause: None,
        unchecked: UncheckedErrors::default(),
        leaks: Leaks::default(),
        bindings: Bindings::default(),
        gaps: UnwrittenCopies::default(),
        arguments: ArgumentChecks::default(),
        buffers: Buffers::default(),
        sealed: RangeMap::new(),
    })
});

impl Device {
    pub(crate) fn lock() -> MutexGuard<'static, Self> {
        DEVICE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work` with the device locked. `call` is the name of the CUDA function in progress, or
    /// empty if there is none to report.
    pub(crate) fn with<T>(call: &'static str, work: impl FnOnce(&mut Self) -> T) -> T {
        let (mut work, mut result) = (Some(work), None);
        Self::enter(call, &mut |device| result = work.take().map(|work| work(device)));
        result.expect("`enter` calls the work")
    }

    /// This is not generic, so that it is not compiled for each call.
    fn enter(call: &'static str, work: &mut dyn FnMut(&mut Self)) {
        let was_inside = process::set_inside(true);
        let mut device = Self::lock();
        let plain = call.trim_end_matches("_ptsz").trim_end_matches("_ptds");
        (device.call, device.is_per_thread) = (plain.trim_end_matches("_v2"), plain != call);
        (device.asynchronous, device.cause) = (None, None);
        work(&mut device);
        // `call` is empty in the `SIGSEGV` handler, which has just opened a page so that the faulting
        // access can go ahead. Applying the guards would close that page again.
        if !call.is_empty() {
            guard::apply();
        }
        process::set_inside(was_inside);
    }

    /// Where the program made the call in progress.
    pub(crate) fn here(&mut self) -> Site {
        self.sites.here(self.call)
    }

    pub(crate) fn check(&self) -> Result {
        self.sticky.map_or(Ok(()), Err)
    }

    /// Prints the kernels' buffered `printf` output, and returns the sticky error if a kernel has
    /// failed.
    pub(crate) fn flush(&mut self) -> Result {
        if !self.printed.is_empty() {
            process::print(&std::mem::take(&mut self.printed));
        }
        self.check()
    }

    pub(crate) fn reset(&mut self) {
        let _ = self.wait(WaitTarget::Idle);
        self.report_leaks();
        let site = self.here();
        let live: Vec<u64> = self
            .memory
            .allocations()
            .filter(|found| found.freed.is_none())
            .map(|found| found.base)
            .collect();
        live.into_iter().for_each(|base| self.release(base, site));
        self.modules.forget();
        self.memory.textures.clear();
        self.streams.reset();
        (self.sticky, self.limits) = (None, LIMITS);
    }

    /// Checks that the host can reach the `size` bytes that a call's argument points to.
    pub(crate) fn reachable<T>(&mut self, pointer: Pointer<T>, size: u64) -> Result<Pointer<T>> {
        let address = pointer.address();
        if Memory::ADDRESSES.contains(&address)
            && !self.memory.live(address, size).is_some_and(|found| found.kind.is_host_visible())
        {
            self.report_host_access(address);
            return Err(Error::InvalidValue);
        }
        Error::InvalidValue.unless(!pointer.is_null()).map(|()| pointer)
    }

    /// Reads what an argument points to.
    pub(crate) fn get<T: FromC>(&mut self, pointer: Pointer<T>) -> Result<T> {
        self.reachable(pointer, size_of::<T>() as u64).map(Pointer::read)
    }

    /// Stores a result through an out-parameter.
    pub(crate) fn put<T: NoUninit>(&mut self, out: Pointer<T>, value: T) -> Result {
        self.reachable(out, size_of::<T>() as u64).map(|out| out.write(value))
    }

    /// Stores the result of `compute` through `out`. The pointer is checked first, so `compute` does
    /// not run if `out` is bad.
    pub(crate) fn give<T: NoUninit>(
        &mut self,
        out: Pointer<T>,
        compute: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result {
        self.reachable(out, size_of::<T>() as u64)?.write(compute(self)?);
        Ok(())
    }

    /// Stores an optional result: a null `out` is not an error.
    pub(crate) fn offer<T: NoUninit>(&mut self, out: Pointer<T>, value: T) -> Result {
        if out.is_null() { Ok(()) } else { self.put(out, value) }
    }

    pub(crate) fn limit(&mut self, which: u32) -> &mut u64 {
        match self.limits.get_mut(which as usize) {
            Some(limit) => limit,
            None => findings::unsupported(&format!("limit {which} of `{}`", self.call)),
        }
    }
}
