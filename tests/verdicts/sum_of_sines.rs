use cuport_device::{Gpu, Grid};

use crate::kernels;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let (mut weight, mut out) = (gpu.zeros(512)?, gpu.zeros(4096)?);
    kernels::weigh(gpu, Grid::new(1, 512), &mut weight)?;
    weight.download()?;
    kernels::waves(gpu, Grid::new(16, 256), &weight, &mut out)?;
    Ok(format!("{:.2}", out.download()?[0]))
}
