use cuport_device::{Gpu, Grid};

use crate::kernels;

pub fn run(gpu: &Gpu, time: Option<f64>) -> anyhow::Result<String> {
    let mut d = gpu.zeros(32)?;
    kernels::fly(gpu, Grid::new(1, 32), &mut d, time.map_or(10, |time| time as i32))?;
    let position = d.download()?;
    Ok(format!("the last ball is at {}", position[31]))
}
