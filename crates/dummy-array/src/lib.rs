//! Structs that own arrays go to the device, are changed there and come back.
//!
//! ```
//! use dummy_array::{Port, Row};
//!
//! let mut rows = [Row { arr: vec![1.0, 2.0, 3.0] }, Row { arr: vec![] }];
//! Port::new(None).accumulate(&mut rows)?;
//! assert_eq!(rows[0].arr, [1.0, 3.0, 6.0]);
//! # Ok::<(), dummy_array::Error>(())
//! ```

mod cpu;
mod gpu;

/// The structs as the legacy header declares them, which is how kernels see them.
#[allow(missing_docs, non_camel_case_types)]
pub mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

use cuport_device::DeepCopy;
pub use cuport_device::{Error, Gpu};
use cuport_sample::LayoutFacts;

/// The owner of what `struct dummy` points to.
#[derive(Debug, Clone, PartialEq, DeepCopy)]
#[device(layout = bindings::dummy)]
pub struct Dummy {
    /// The array.
    pub arr: Vec<f64>,
}

/// The owner of what `struct row` points to and counts.
#[derive(Debug, Clone, PartialEq, DeepCopy)]
#[device(layout = bindings::row)]
pub struct Row {
    /// The array.
    #[device(len = n)]
    pub arr: Vec<f64>,
}

/// The port, on a GPU or on the CPU.
#[derive(Debug)]
pub struct Port(Option<Gpu>);

impl Port {
    /// Runs on `gpu`, or in pure Rust if there is none.
    pub fn new(gpu: Option<&Gpu>) -> Self {
        Self(gpu.cloned())
    }

    /// Sets every element of a bare array.
    pub fn fill(&self, values: &mut [f64], value: f64) -> Result<(), Error> {
        match &self.0 {
            Some(gpu) => gpu::fill(gpu, values, value)?,
            None => cpu::fill(values, value),
        }
        Ok(())
    }

    /// Sets every element, through a struct that the kernel takes by value.
    pub fn fill_by_value(&self, dummy: &mut Dummy, value: f64) -> Result<(), Error> {
        match &self.0 {
            Some(gpu) => gpu::fill_by_value(gpu, dummy, value)?,
            None => cpu::fill(&mut dummy.arr, value),
        }
        Ok(())
    }

    /// Adds to every element, through a deep copy of the struct.
    pub fn add(&self, dummy: &mut Dummy, value: f64) -> Result<(), Error> {
        match &self.0 {
            Some(gpu) => gpu::add(gpu, dummy, value)?,
            None => cpu::add(dummy, value),
        }
        Ok(())
    }

    /// Turns each row into its running totals.
    pub fn accumulate(&self, rows: &mut [Row]) -> Result<(), Error> {
        match &self.0 {
            Some(gpu) => gpu::accumulate(gpu, rows)?,
            None => cpu::accumulate(rows),
        }
        Ok(())
    }

    /// The sizes, alignments and offsets of the header's structs in a kernel, if this is a GPU.
    #[doc(hidden)]
    pub fn kernel_layouts(&self) -> Result<Option<Vec<u32>>, Error> {
        self.0.as_ref().map(|gpu| LayoutFacts::measure(gpu, gpu::layouts)).transpose()
    }
}
