use cuport_device::{Gpu, Grid};

use crate::kernels;

const STEPS: u32 = 10;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let mut d = gpu.zeros(64)?;
    for _ in 0..STEPS {
        kernels::advance(gpu, Grid::new(1, 64), &mut d)?;
        d.download()?;
    }
    Ok("Done".into())
}
