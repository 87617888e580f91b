//! `reduce` and `reduce_by_key` without Thrust.
//!
//! ```
//! let runs = thrust_reduce::Port::new(None)?.reduce_by_key(&[7, 7, -1, 7], &[1, 2, 3, 4])?;
//! let pairs: Vec<_> = runs.iter().map(|run| (run.key, run.value)).collect();
//! assert_eq!(pairs, [(7, 3), (-1, 3), (7, 4)]);
//! # Ok::<(), thrust_reduce::Error>(())
//! ```

mod cpu;
mod gpu;

#[allow(missing_docs, unreachable_pub)]
mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

pub use bindings::Run;
pub use cuport_device::{Error, Gpu};

/// The port, on a GPU or on the CPU.
#[derive(Debug)]
pub struct Port(Option<gpu::Kernels>);

impl Port {
    /// Runs on `gpu`, or in pure Rust if there is none.
    pub fn new(gpu: Option<&Gpu>) -> Result<Self, Error> {
        Ok(Self(gpu.map(gpu::Kernels::load).transpose()?))
    }

    /// The wrapping sum of `values`.
    pub fn reduce(&self, values: &[i32]) -> Result<i32, Error> {
        self.0.as_ref().map_or_else(|| Ok(cpu::reduce(values)), |kernels| kernels.reduce(values))
    }

    /// Each stretch of equal, adjacent keys, with the wrapping sum of its values.
    pub fn reduce_by_key(&self, keys: &[i32], values: &[i32]) -> Result<Vec<Run>, Error> {
        if keys.len() != values.len() {
            let (keys, values) = (keys.len(), values.len());
            return Err(Error::Invalid(format!("{keys} keys but {values} values; give one each")));
        }
        match &self.0 {
            Some(kernels) => kernels.reduce_by_key(keys, values),
            None => Ok(cpu::reduce_by_key(keys, values)),
        }
    }

    /// The sizes, alignments and offsets of the header's structs in a kernel, if this is a GPU.
    #[doc(hidden)]
    pub fn kernel_layouts(&self) -> Result<Option<Vec<u32>>, Error> {
        self.0.as_ref().map(gpu::Kernels::layouts).transpose()
    }
}
