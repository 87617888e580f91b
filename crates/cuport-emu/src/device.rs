//! The one emulated device, and all the state that goes with it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use bytemuck::NoUninit;
use cuport_ptx::{Image, Memory, Site};
use cuport_replay::Replayer;
use rangemap::RangeMap;

use crate::allocate::Pinned;
use crate::attributes::CAPACITY;
use crate::buffers::Buffers;
use crate::error::{Error, Result};
use crate::findings::{self, Journal};
use crate::libraries::Libraries;
use crate::modules::Modules;
use crate::process::structs::FromC;
use crate::process::{self, Pointer, fork, guard, heap};
use crate::sites::Sites;
use crate::streams::{Streams, Until};
use crate::unread::Unread;

/// By their numbers in `cudaLimit`: the stack, the `printf` buffer and the heap.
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
    /// It reads its plan late, so that the program starts with the heap that it has in other runs.
    pub(crate) replayer: LazyLock<Option<Replayer>>,
    /// A kernel's failure, which every later call returns.
    pub(crate) sticky: Option<Error>,
    /// What kernels have printed since the host last waited for them.
    pub(crate) printed: Vec<u8>,
    pub(crate) limits: [u64; 3],
    pub(crate) flags: u32,
    /// The driver API's holds on the context.
    pub(crate) holds: u32,
    /// Whether this process was forked from one that had used CUDA.
    pub(crate) is_inherited: bool,
    /// The name of the call in progress.
    pub(crate) call: &'static str,
    /// Whether its default stream is the calling thread's own.
    pub(crate) is_per_thread: bool,
    /// The stream that it was given, if it is an asynchronous copy or fill.
    pub(crate) asynchronous: Option<u64>,
    /// Why it fails, where there is more to say than the error's name.
    pub(crate) cause: Option<String>,
    pub(crate) unread: Unread,
    pub(crate) buffers: Buffers,
    /// The pages of each guarded stand-in of a device variable.
    pub(crate) sealed: RangeMap<u64, Range<u64>>,
}

static DEVICE: LazyLock<Mutex<Device>> = LazyLock::new(|| {
    // This library has its own copy of the standard library, so the hook is not the program's.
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
        replayer: LazyLock::new(crate::replay::from_environment),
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
        unread: Unread::default(),
        buffers: Buffers::default(),
        sealed: RangeMap::new(),
    })
});

impl Device {
    pub(crate) fn lock() -> MutexGuard<'static, Self> {
        DEVICE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn with<T>(call: &'static str, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_inside = process::set_inside(true);
        let mut device = Self::lock();
        let plain = call.trim_end_matches("_ptsz").trim_end_matches("_ptds");
        (device.call, device.is_per_thread) = (plain.trim_end_matches("_v2"), plain != call);
        (device.asynchronous, device.cause) = (None, None);
        let result = work(&mut device);
        // The handler of a signal opens a page, so that the access can be made.
        if !call.is_empty() {
            guard::apply();
        }
        process::set_inside(was_inside);
        result
    }

    /// Where the program made the call in progress.
    pub(crate) fn here(&mut self) -> Site {
        self.sites.here(self.call)
    }

    pub(crate) fn check(&self) -> Result {
        self.sticky.map_or(Ok(()), Err)
    }

    /// Shows what kernels have printed, and returns their failure.
    pub(crate) fn flush(&mut self) -> Result {
        if !self.printed.is_empty() {
            process::print(&std::mem::take(&mut self.printed));
        }
        self.check()
    }

    pub(crate) fn reset(&mut self) {
        let _ = self.wait(Until::Idle);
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

    /// Stores a result.
    pub(crate) fn put<T: NoUninit>(&mut self, out: Pointer<T>, value: T) -> Result {
        self.reachable(out, size_of::<T>() as u64).map(|out| out.write(value))
    }

    /// Stores a result that `compute` is not asked for unless there is somewhere to put it.
    pub(crate) fn give<T: NoUninit>(
        &mut self,
        out: Pointer<T>,
        compute: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result {
        self.reachable(out, size_of::<T>() as u64)?.write(compute(self)?);
        Ok(())
    }

    /// Stores a result that the caller need not ask for.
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
