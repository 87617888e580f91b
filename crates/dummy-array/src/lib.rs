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
#![forbid(unsafe_code)]

mod kernels;

/// The structs as the legacy header declares them, which is how kernels see them.
#[allow(missing_docs, non_camel_case_types)]
pub mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

use cuport_device::Grid;
pub use cuport_device::{Error, Gpu};
use cuport_sample::LayoutFacts;
pub use kernels::{Dummy, Row};
// Exported only for the programs in `faults`.
#[doc(hidden)]
pub use kernels::running_totals;

/// The port, on a GPU or on the CPU. Both run the same kernels.
#[derive(Debug)]
pub struct Port(Gpu);

impl Port {
    /// Runs on `gpu`, or on the CPU if there is none.
    pub fn new(gpu: Option<&Gpu>) -> Self {
        Self(gpu.cloned().unwrap_or_else(Gpu::cpu))
    }

    /// Sets every element of a bare array.
    pub fn fill(&self, values: &mut [f64], value: f64) -> Result<(), Error> {
        let mut array = self.0.zeros(values.len())?;
        kernels::fill_array(&self.0, Grid::covering(values.len()), &mut array, value)?;
        array.download().map(|filled| values.copy_from_slice(&filled))
    }

    /// Sets every element of the struct's array. This is the port of the legacy kernel that takes
    /// the struct by value.
    pub fn fill_by_value(&self, dummy: &mut Dummy, value: f64) -> Result<(), Error> {
        let mut copy = self.0.upload(dummy)?;
        kernels::fill_dummy(&self.0, Grid::covering(dummy.arr.len()), &mut copy, value)?;
        copy.download().map(|filled| *dummy = filled)
    }

    /// Adds to every element, through a deep copy of the struct.
    pub fn add(&self, dummy: &mut Dummy, value: f64) -> Result<(), Error> {
        let mut copy = self.0.upload(dummy)?;
        kernels::add_to_dummy(&self.0, Grid::covering(dummy.arr.len()), &mut copy, value)?;
        copy.download().map(|changed| *dummy = changed)
    }

    /// Turns each row into its running totals.
    pub fn accumulate(&self, rows: &mut [Row]) -> Result<(), Error> {
        let mut copy = self.0.upload_slice(rows)?;
        running_totals(&self.0, Grid::covering(rows.len()), &mut copy)?;
        copy.download().map(|mut totals| rows.swap_with_slice(&mut totals))
    }

    /// The sizes, alignments and offsets of the header's structs, as a kernel sees them.
    #[doc(hidden)]
    pub fn kernel_layouts(&self) -> Result<Option<Vec<u32>>, Error> {
        LayoutFacts::measure_in_rust(&self.0, kernels::layouts).map(Some)
    }
}
