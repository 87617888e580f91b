//! The port of the program in `legacy`.

mod cpu;
mod gpu;

/// The structs of `kernels/types.h`.
#[allow(missing_docs, nonstandard_style, unsafe_code, clippy::all)]
#[allow(unpredictable_function_pointer_comparisons)]
pub mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

use std::io::Write;

use cuport_device::Gpu;

/// Prints what the legacy program prints. Runs on `gpu`, or in pure Rust if there is none.
pub fn run(gpu: Option<&Gpu>, arguments: &[String], out: &mut dyn Write) -> anyhow::Result<()> {
    match gpu {
        Some(gpu) => gpu::run(gpu, arguments, out),
        None => cpu::run(arguments, out),
    }
}
