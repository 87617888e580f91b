//! The cudarc back end.
#![allow(unsafe_code)]

use cuport_device::{Grid, kernels};
use cuport_sample::LayoutFacts;

use crate::{Error, Gpu, InputStruct, Point};

#[kernels("transform")]
// SAFETY: each kernel checks its index against the length of every array that it touches.
unsafe extern "C" {
    safe fn transform_each(points: &mut [Point], inputs: &mut [InputStruct]);
    pub(crate) safe fn layouts(facts: &mut LayoutFacts);
}

pub(crate) fn transform(
    gpu: &Gpu,
    points: &mut [Point],
    inputs: &mut [InputStruct],
) -> Result<(), Error> {
    let (mut device_points, mut device_inputs) =
        (gpu.upload_slice(points)?, gpu.upload_slice(inputs)?);
    transform_each(gpu, Grid::covering(points.len()), &mut device_points, &mut device_inputs)?;
    points.copy_from_slice(&device_points.download()?);
    inputs.copy_from_slice(&device_inputs.download()?);
    Ok(())
}
