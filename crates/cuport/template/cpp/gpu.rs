//! The cudarc back end.
#![allow(unsafe_code)]

use std::io::Write;

use cuport_device::Gpu;

// #[cuport_device::kernels("port")]
// // SAFETY: it checks its index against the length.
// unsafe extern "C" {
//     safe fn scale(values: &mut [f32], factor: f32);
// }

pub(crate) fn run(_gpu: &Gpu, _arguments: &[String], _out: &mut dyn Write) -> anyhow::Result<()> {
    // let mut values = gpu.upload_slice(&[1.0, 2.0])?;
    // scale(gpu, cuport_device::Grid::covering(values.len()), &mut values, 10.0)?;
    // writeln!(out, "{:?}", values.download()?)?;
    anyhow::bail!("the port is not written yet; fill in src/gpu.rs")
}
