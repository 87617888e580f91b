//! What the legacy program did on the device in the case `first`: the first call from each line, in order.
//!
//! It is a starting point for `run`, and nothing calls it. The sizes and the numbers are those of that run.
//! Data from the host and structs are zeros here, and a loop of the original's is only a comment.
#![allow(nonstandard_style, unused, clippy::all)]

use cuport_device::{Gpu, Grid};

use crate::kernels;

/// Move what you need into `run`, and then delete this module.
pub fn recorded(gpu: &Gpu) -> anyhow::Result<()> {
    // smooth.cu:22: cutilSafeCall(cudaMalloc((void **)&in, bytes));
    let mut in_ = gpu.zeros::<f32>(5)?;
    // smooth.cu:23: cutilSafeCall(cudaMalloc((void **)&out, bytes));
    let mut out = gpu.zeros::<f32>(5)?;
    // smooth.cu:24: cutilSafeCall(cudaMemcpy(in, signal, bytes, cudaMemcpyHostToDevice));
    in_.write_first(&vec![<f32>::default(); 5])?;
    // smooth.cu:25: cutilSafeCall(cudaBindTexture(0, source, in, bytes));
    // To do by hand: it copies 8 bytes from the host to the device.
    // smooth.cu:31: smooth<<<(count + 63) / 64, 64>>>(out, count, window);
    kernels::smooth(
        gpu,
        Grid::new(1, 64),
        &mut out,
        5,
        /* w */ Default::default(),
        &in_,
    )?;
    // smooth.cu:35: cutilSafeCall(cudaMemcpy(signal, out, bytes, cudaMemcpyDeviceToHost));
    let host = out.download_first(5)?;
    Ok(())
}
