use cuport_device::{Gpu, Grid};

use crate::kernels;

const N: usize = 1 << 18;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let (mut d_list, mut d_count) = (gpu.zeros(N)?, gpu.zeros(1)?);
    kernels::multiples(gpu, Grid::new(N / 256, 256), &mut d_list, &mut d_count)?;
    let count = d_count.download()?[0];
    let list = d_list.download_first(count as usize)?;
    let sum: i64 = list.into_iter().map(i64::from).sum();
    Ok(format!("{count} multiples, sum {sum}"))
}
