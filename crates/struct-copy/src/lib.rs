//! Flat structs go to the device, are changed there and come back.
//!
//! ```
//! use struct_copy::{InputStruct, Point, Port, float3, int3};
//!
//! let x = float3 { x: 1.0, y: 2.0, z: 3.0 };
//! let mut points = [Point { x, y: int3 { x: 1, y: 2, z: 3 }, z: 10.0, w: 3 }];
//! let mut inputs = [InputStruct { mirror: 1, scale: 2.0, shift: x, step: 7 }];
//! Port::new(None).transform(&mut points, &mut inputs)?;
//! assert_eq!((points[0].x.z, points[0].z), (9.0, -10.0));
//! # Ok::<(), struct_copy::Error>(())
//! ```
#![forbid(unsafe_code)]

mod kernels;

#[allow(missing_docs, non_camel_case_types, unreachable_pub)]
mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

pub use bindings::{InputStruct, Point, float3, int3};
use cuport_device::Grid;
pub use cuport_device::{Error, Gpu};
use cuport_sample::LayoutFacts;

/// The port, on a GPU or on the CPU. Both run the same kernel.
#[derive(Debug)]
pub struct Port(Gpu);

impl Port {
    /// Runs on `gpu`, or on the CPU if there is none.
    pub fn new(gpu: Option<&Gpu>) -> Self {
        Self(gpu.cloned().unwrap_or_else(Gpu::cpu))
    }

    /// Sends `point` to the back end's memory and returns the copy that comes back.
    pub fn round_trip(&self, point: Point) -> Result<Point, Error> {
        self.0.upload(&point)?.download()
    }

    /// Moves each point by its input, and leaves the point's old position in that input.
    pub fn transform(&self, points: &mut [Point], inputs: &mut [InputStruct]) -> Result<(), Error> {
        if points.len() != inputs.len() {
            let (points, inputs) = (points.len(), inputs.len());
            return Err(Error::Invalid(format!(
                "{points} points but {inputs} inputs; give one each"
            )));
        }
        let (gpu, grid) = (&self.0, Grid::covering(points.len()));
        let mut device_points = gpu.upload_slice(points)?;
        let mut device_inputs = gpu.upload_slice(inputs)?;
        kernels::transform(gpu, grid, &mut device_points, &mut device_inputs)?;
        points.copy_from_slice(&device_points.download()?);
        inputs.copy_from_slice(&device_inputs.download()?);
        Ok(())
    }

    /// The sizes, alignments and offsets of the header's structs, as a kernel sees them.
    #[doc(hidden)]
    pub fn kernel_layouts(&self) -> Result<Option<Vec<u32>>, Error> {
        LayoutFacts::measure_in_rust(&self.0, kernels::layouts).map(Some)
    }
}
