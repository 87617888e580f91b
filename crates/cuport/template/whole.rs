//! The port of the program in `legacy`.

pub mod kernels;
pub mod program;

/// The structs of `kernels/types.h`.
#[allow(missing_docs, nonstandard_style, unsafe_code, clippy::all)]
#[allow(unpredictable_function_pointer_comparisons)]
pub mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

use std::io::Write;

use cuport_device::Gpu;

/// Runs the program, which prints to the standard output itself. The kernels run on `gpu`, or on the
/// CPU if there is none.
pub fn run(gpu: Option<&Gpu>, arguments: &[String], _out: &mut dyn Write) -> anyhow::Result<()> {
    cuport_host::run(gpu, arguments, program::start)
}
