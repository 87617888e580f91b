use cuport_device::{Gpu, Grid};

use crate::kernels;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let mut d = gpu.zeros(64)?;
    kernels::rise(gpu, Grid::new(1, 64), &mut d)?;
    let heights = d.download()?;
    let mut c = [&b"heights\n"[..], &64_i32.to_le_bytes()].concat();
    let mut cpp = b"v1".to_vec();
    for i in 0..64 {
        c.extend((heights[i] * 7_f32.recip()).to_le_bytes());
        cpp.extend((i as u64).to_le_bytes());
        cpp.extend((i as f64 / 3.0).to_le_bytes());
    }
    std::fs::write("c.bin", c)?;
    std::fs::write("cpp.bin", cpp)?;
    std::fs::write("run.log", format!("64 heights in {} ticks\n", std::process::id()))?;
    Ok("Done".into())
}
