use cuport_device::{Gpu, Grid};

use crate::kernels;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let a = gpu.upload_slice(&Vec::from_iter((0..64).map(|i| i * 37 % 101)))?;
    let mut low = gpu.zeros(64)?;
    let mut high = gpu.zeros(64)?;
    kernels::bounds(gpu, Grid::new(1, 64), &a, &mut low, &mut high)?;
    low.download()?;
    high.download()?;
    Ok("Done".into())
}
