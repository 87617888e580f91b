//! Smooths a signal with a three-point window.

mod cpu;
mod gpu;

#[allow(nonstandard_style, unsafe_code)]
mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

use std::io::Write;
use std::time::Instant;

use cuport_device::Gpu;

pub fn run(gpu: Option<&Gpu>, arguments: &[String], out: &mut dyn Write) -> anyhow::Result<()> {
    let count = arguments.iter().find_map(|argument| argument.strip_prefix("--count="));
    let count: usize = count.map_or(Ok(5), str::parse)?;
    let signal: Vec<f32> = (0..count).map(|i| (i * i % 7) as f32).collect();

    let (window, start) = (bindings::Window { side: 0.2, middle: 0.6 }, Instant::now());
    let smoothed = match gpu {
        Some(gpu) => gpu::smoothed(gpu, &signal, window)?,
        None => cpu::smoothed(&signal, window),
    };
    writeln!(out, "took {:.6} ms", start.elapsed().as_secs_f64() * 1e3)?;
    Ok(smoothed.iter().try_for_each(|value| writeln!(out, "{value:.6}"))?)
}
