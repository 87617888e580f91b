use cuport_device::{Gpu, Grid};

use crate::kernels;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let height = Vec::from_iter((0..=64).map(|i| 0.002 * i as f32 * i as f32));
    let d_height = gpu.upload_slice(&height)?;
    let (mut d_slope, mut d_pressure) = (gpu.zeros(64)?, gpu.zeros(64)?);
    kernels::slopes(gpu, Grid::new(1, 64), &d_height, 1000.0, &mut d_slope)?;
    kernels::pressures(gpu, Grid::new(1, 64), &d_slope, &mut d_pressure)?;
    d_pressure.download()?;
    Ok("Done".into())
}
