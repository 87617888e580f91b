use cuport_device::{Gpu, Grid};

use crate::kernels;

pub fn run(gpu: &Gpu, spread: Option<f64>) -> anyhow::Result<String> {
    let spread = spread.unwrap_or(0.0) as f32;
    let values = Vec::from_iter((0..64).map(|i| 5.0 + spread * (i % 3 - 1) as f32));
    let mut d = gpu.upload_slice(&values)?;
    kernels::standardise(gpu, Grid::new(1, 64), &mut d, 5.0, spread)?;
    d.download()?;
    Ok("Done".into())
}
