use cuport_device::{Gpu, Grid};

use crate::kernels;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let mut d = gpu.zeros(16)?;
    kernels::mark(gpu, Grid::new(1, 16), 4, &mut d)?;
    Ok(format!("{} workers", d.download()?[15]))
}
