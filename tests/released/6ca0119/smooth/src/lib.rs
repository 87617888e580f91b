//! Smooths a signal with a three-point window.

mod kernels;

use std::io::Write;
use std::time::Instant;

use cuport_device::{Gpu, Grid};

pub fn run(gpu: Option<&Gpu>, arguments: &[String], out: &mut dyn Write) -> anyhow::Result<()> {
    let gpu = &gpu.cloned().unwrap_or_else(Gpu::cpu);
    let count = arguments.iter().find_map(|argument| argument.strip_prefix("--count="));
    let count: usize = count.map_or(Ok(5), str::parse)?;
    let signal: Vec<f32> = (0..count).map(|i| (i * i % 7) as f32).collect();
    let (signal, mut smoothed) = (gpu.upload_slice(&signal)?, gpu.zeros(count)?);

    let (window, start) = (kernels::Window { side: 0.2, middle: 0.6 }, Instant::now());
    kernels::smooth(gpu, Grid::covering(count), &mut smoothed, count as i32, window, &signal)?;
    writeln!(out, "took {:.6} ms", start.elapsed().as_secs_f64() * 1e3)?;
    Ok(smoothed.download()?.iter().try_for_each(|value| writeln!(out, "{value:.6}"))?)
}
