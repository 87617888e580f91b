use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaModule, CudaStream, result, sys};
use cudarc::nvrtc::Ptx;

use crate::Error;

/// A GPU, and the stream on which its work is ordered.
#[derive(Debug, Clone)]
pub struct Gpu {
    stream: Arc<CudaStream>,
}

impl Gpu {
    /// The name of the first GPU, found without the cost of opening it.
    pub fn probe() -> Result<String, Error> {
        // SAFETY: this loads libcuda, whose initialisers have no preconditions. Every other
        // cudarc call panics when the library is missing.
        #[allow(unsafe_code)]
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoDriver);
        }
        result::init()
            .and_then(|()| result::device::get(0))
            .and_then(result::device::get_name)
            .map_err(Error::NoDevice)
    }

    /// Opens the first GPU. Without one this is an error, never a panic.
    pub fn open() -> Result<Self, Error> {
        Self::probe()?;
        Ok(Self { stream: CudaContext::new(0).map_err(Error::NoDevice)?.default_stream() })
    }

    /// The GPU's name.
    pub fn name(&self) -> Result<String, Error> {
        Ok(self.stream.context().name()?)
    }

    /// The cudarc stream.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    /// Loads kernels from PTX text.
    pub fn load(&self, ptx: &str) -> Result<Arc<CudaModule>, Error> {
        Ok(self.stream.context().load_module(Ptx::from_src(ptx))?)
    }
}
