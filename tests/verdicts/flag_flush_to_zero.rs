use cuport_device::{Gpu, Grid};

use crate::kernels;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let mut d = gpu.zeros(1)?;
    kernels::decay(gpu, Grid::new(1, 1), 1.0, 0.5, &mut d)?;
    Ok(d.download()?[0].to_string())
}
