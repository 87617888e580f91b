//! The library of each project that `project.sh` makes. `host` is the case's own `NAME.rs`.

mod host;
pub mod kernels;

use std::io::Write;

use cuport_device::Gpu;

/// Prints what the legacy program prints.
pub fn run(gpu: Option<&Gpu>, arguments: &[String], out: &mut dyn Write) -> anyhow::Result<()> {
    let argument = arguments.first().map(|text| text.parse()).transpose()?;
    let text = host::run(&gpu.cloned().unwrap_or_else(Gpu::cpu), argument)?;
    Ok(writeln!(out, "{text}")?)
}
