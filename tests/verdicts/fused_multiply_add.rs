use cuport_device::{Gpu, Grid};

use crate::kernels;

const SIDE: usize = 64;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let mut d = gpu.zeros(SIDE * SIDE)?;
    kernels::mandelbrot(gpu, Grid::new(SIDE, SIDE as u32), &mut d)?;
    d.download()?;
    Ok("Done".into())
}
