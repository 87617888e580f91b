#![allow(unsafe_code)]

use cuport_device::{Error, Gpu, Grid, kernels};

use crate::bindings::Window;

#[kernels("port")]
// SAFETY: it checks each index against its array's length.
unsafe extern "C" {
    safe fn smooth(signal: &[f32], out: &mut [f32], w: Window);
}

pub(crate) fn smoothed(gpu: &Gpu, signal: &[f32], w: Window) -> Result<Vec<f32>, Error> {
    let mut out = gpu.zeros(signal.len())?;
    smooth(gpu, Grid::covering(signal.len()), &gpu.upload_slice(signal)?, &mut out, w)?;
    out.download()
}
