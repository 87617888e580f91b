use cuport_device::{Gpu, Grid};

use crate::kernels;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let (mut d_balances, mut d_shares) = (gpu.zeros(32)?, gpu.zeros(32)?);
    kernels::grow(gpu, Grid::new(1, 32), &mut d_balances, &mut d_shares)?;
    d_balances.download()?;
    d_shares.download()?;
    Ok("Done".into())
}
