use cuport_device::{Gpu, Grid};

use crate::kernels;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let input = gpu.upload_slice(&Vec::from_iter(0..64))?;
    let mut out = gpu.pinned(64)?;
    kernels::scale(gpu, Grid::new(1, 64), &input, 3, &mut out)?;
    Ok(format!("first item {}", out[0]))
}
