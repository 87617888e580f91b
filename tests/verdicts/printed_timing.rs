use cuport_device::{Gpu, Grid};

use crate::kernels;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let (mut x, start) = (gpu.zeros(32)?, std::time::Instant::now());
    kernels::square(gpu, Grid::new(1, 32), &mut x)?;
    let computed = start.elapsed();
    let last = x.download()?[31];
    let copied = start.elapsed();
    Ok(format!(
        "last = {last}\nkernel time = {:.6} ms\ntotal time = {:.6} ms",
        computed.div_duration_f64(std::time::Duration::from_millis(1)),
        copied.div_duration_f64(std::time::Duration::from_millis(1))
    ))
}
