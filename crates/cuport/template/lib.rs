//! The port of the program in `legacy`.

pub mod kernels;

/// The structs of `kernels/types.h`.
#[allow(missing_docs, nonstandard_style, unsafe_code, clippy::all)]
#[allow(unpredictable_function_pointer_comparisons)]
pub mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

use std::io::Write;

use cuport_device::Gpu;

/// Prints what the legacy program prints. The kernels run on `gpu`, or on the CPU if there is none.
pub fn run(gpu: Option<&Gpu>, _arguments: &[String], _out: &mut dyn Write) -> anyhow::Result<()> {
    let _gpu = &gpu.cloned().unwrap_or_else(Gpu::cpu);
    // let mut values = gpu.upload_slice(&[1.0, 2.0])?;
    // kernels::scale(gpu, cuport_device::Grid::covering(values.len()), &mut values, 10.0)?;
    // writeln!(out, "{:?}", values.download()?)?;
    anyhow::bail!("the port is not written yet; fill in src/kernels.rs and src/lib.rs")
}
