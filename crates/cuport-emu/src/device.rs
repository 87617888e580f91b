//! The one emulated device, and all the state that goes with it.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use bytemuck::NoUninit;
use cuport_ptx::{Image, Memory, Site};

use crate::attributes::CAPACITY;
use crate::error::{Error, Result};
use crate::findings::{self, Journal};
use crate::modules::Modules;
use crate::process::{self, Pointer};
use crate::sites::Sites;
use crate::streams::Streams;

/// By their numbers in `cudaLimit`: the stack, the `printf` buffer and the heap.
const LIMITS: [u64; 3] = [1024, 1 << 20, 8 << 20];

pub(crate) struct Device {
    pub(crate) memory: Memory,
    pub(crate) modules: Modules,
    pub(crate) streams: Streams,
    pub(crate) arrays: HashMap<u64, Image>,
    /// The number of texture and surface objects so far.
    pub(crate) objects: u64,
    pub(crate) sites: Sites,
    pub(crate) journal: Journal,
    /// A kernel's failure, which every later call returns.
    pub(crate) sticky: Option<Error>,
    /// What kernels have printed since the host last waited for them.
    pub(crate) printed: Vec<u8>,
    pub(crate) limits: [u64; 3],
    pub(crate) flags: u32,
    /// The driver API's holds on the context.
    pub(crate) holds: u32,
    /// The name of the call in progress.
    pub(crate) call: &'static str,
}

static DEVICE: LazyLock<Mutex<Device>> = LazyLock::new(|| {
    // This library has its own copy of the standard library, so the hook is not the program's.
    std::panic::set_hook(Box::new(|panic| {
        findings::unsupported(&format!("this program, because of a bug in cuport: it {panic}"))
    }));
    Mutex::new(Device {
        memory: Memory::new(CAPACITY),
        modules: Modules::default(),
        streams: Streams::default(),
        arrays: HashMap::new(),
        objects: 0,
        sites: Sites::default(),
        journal: Journal::from_environment(),
        sticky: None,
        printed: Vec::new(),
        limits: LIMITS,
        flags: 0,
        holds: 0,
        call: "",
    })
});

impl Device {
    pub(crate) fn with<T>(call: &'static str, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut device = DEVICE.lock().unwrap_or_else(PoisonError::into_inner);
        device.call = call.trim_end_matches("_v2");
        work(&mut device)
    }

    /// Where the program made the call in progress.
    pub(crate) fn here(&mut self) -> Site {
        self.sites.here(self.call)
    }

    pub(crate) fn check(&self) -> Result {
        self.sticky.map_or(Ok(()), Err)
    }

    /// The work is long done. What is left of waiting for it is to see what it printed.
    pub(crate) fn synchronize(&mut self) -> Result {
        if !self.printed.is_empty() {
            process::print(&std::mem::take(&mut self.printed));
        }
        self.check()
    }

    pub(crate) fn reset(&mut self) {
        let _ = self.synchronize();
        let site = self.here();
        let live: Vec<u64> = self
            .memory
            .allocations()
            .filter(|found| found.freed.is_none())
            .map(|found| found.base)
            .collect();
        live.into_iter().for_each(|base| self.memory.free(base, site));
        self.modules.forget();
        self.memory.textures.clear();
        (self.streams, self.sticky, self.limits) = (Streams::default(), None, LIMITS);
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
