use cuport_device::{Gpu, Grid};

use crate::kernels;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let mut d = gpu.zeros(16)?;
    kernels::triple(gpu, Grid::new(1, 16), &mut d)?;
    Ok(d.download()?[15].to_string())
}
