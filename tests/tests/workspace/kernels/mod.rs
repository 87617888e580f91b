//! Kernels in Rust. Each runs on the CPU and on the emulator, or on a GPU; see [`crate::emulated`].

mod assumptions;
mod failing;
mod fibers;
mod machine_code;
mod maths;
mod memory;
mod nested;
mod optimised;
mod pointers;
mod queued;
mod refused;
mod threads;

use cuport_device::{Device, Error, Flat, Gpu};

/// Passes `launch` a device array of `count` zeros, and returns the array's contents afterwards.
#[track_caller]
fn written<T: Flat>(
    gpu: &Gpu,
    count: usize,
    launch: impl FnOnce(&mut Device<[T]>) -> Result<(), Error>,
) -> Vec<T> {
    let mut out = gpu.zeros(count).unwrap();
    launch(&mut out).unwrap();
    out.download().unwrap()
}

/// The number of the line of `source` that ends with the comment `mark`.
fn marked(source: &str, mark: &str) -> u32 {
    source.lines().position(|line| line.ends_with(&format!(" // {mark}"))).unwrap() as u32 + 1
}
