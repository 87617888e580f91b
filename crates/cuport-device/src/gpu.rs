#![allow(unsafe_code)]

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::{CudaContext, CudaFunction, CudaStream, result, sys};

use crate::error::{Error, Result};
use crate::modules::Modules;
use crate::staging::Staging;

/// Tells the emulator the offset and the size of each array within an allocation.
pub(crate) type MarkArrays = extern "C" fn(base: u64, arrays: *const [u64; 2], count: usize) -> i32;

/// A GPU, and the stream on which its work is ordered. Clones share both.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

struct Shared {
    stream: Arc<CudaStream>,
    emulator: Option<MarkArrays>,
    /// Those that no thread uses now.
    staging: Mutex<Vec<Staging>>,
    modules: Mutex<Modules>,
}

impl Gpu {
    /// The name of the first GPU, found without the cost of opening it.
    pub fn probe() -> Result<String> {
        // SAFETY: this loads libcuda, whose initialisers have no preconditions. Every other
        // cudarc call panics when the library is missing.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoDriver);
        }
        result::init()
            .and_then(|()| result::device::get(0))
            .and_then(result::device::get_name)
            .map_err(Error::NoDevice)
    }

    /// Opens the first GPU. Without one this is an error, never a panic.
    pub fn open() -> Result<Self> {
        Self::probe()?;
        Ok(CudaContext::new(0).map_err(Error::NoDevice)?.default_stream().into())
    }

    /// The GPU's name.
    pub fn name(&self) -> Result<String> {
        Ok(self.stream().context().name()?)
    }

    /// The cudarc stream.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.0.stream
    }

    pub(crate) fn emulator(&self) -> Option<MarkArrays> {
        self.0.emulator
    }

    pub(crate) fn staged<T>(&self, work: impl FnOnce(&mut Staging) -> Result<T>) -> Result<T> {
        self.stream().context().bind_to_thread()?;
        let idle = || self.0.staging.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = idle().pop();
        let mut staging = kept.map_or_else(|| Staging::new(self.stream()), Ok)?;
        let outcome = work(&mut staging);
        idle().push(staging);
        outcome
    }

    pub(crate) fn function(
        &self,
        ptx: &'static str,
        entry: &'static str,
    ) -> std::result::Result<CudaFunction, result::DriverError> {
        let mut modules = self.0.modules.lock().unwrap_or_else(PoisonError::into_inner);
        modules.function(self.stream().context(), ptx, entry)
    }
}

impl From<Arc<CudaStream>> for Gpu {
    fn from(stream: Arc<CudaStream>) -> Self {
        // SAFETY: there is a stream, so the library is loaded, and stays so. Only the emulator
        // has this symbol, with this type.
        let emulator = unsafe { sys::culib().get::<MarkArrays>(b"cuportMarkArrays\0") }
            .ok()
            .map(|symbol| *symbol);
        Self(Arc::new(Shared {
            stream,
            emulator,
            staging: Mutex::default(),
            modules: Mutex::default(),
        }))
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.stream().context().ordinal()).finish()
    }
}
