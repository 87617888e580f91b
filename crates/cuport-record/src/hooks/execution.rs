//! Launches, and the calls that wait for them.

use super::hook;
use crate::process::Host;
use crate::recorder::Recorder;

#[derive(Clone, Copy)]
#[repr(C)]
struct Dim3([u32; 3]);

fn launching(kernel: u64, arguments: Host) {
    Recorder::with(|recorder| recorder.launching(kernel, arguments));
}

hook! {
    // Since CUDA 13, a kernel's host function asks once for a handle, and launches with that.
    __cudaGetKernel(out: Host, stub: u64) => Recorder::with(|recorder| {
        recorder.stubs.insert(out.word(), stub);
        Ok(())
    });
    __cudaLaunchKernel, __cudaLaunchKernel_ptsz, cudaLaunchKernel, cudaLaunchKernel_ptsz, cudaLaunchCooperativeKernel, cudaLaunchCooperativeKernel_ptsz(
        kernel: u64, grid: Dim3, block: Dim3, arguments: Host, shared: u64, stream: u64
    ) before { launching(kernel, arguments) } => Recorder::launched();
    cudaLaunchKernelExC, cudaLaunchKernelExC_ptsz(shape: u64, kernel: u64, arguments: Host) before { launching(kernel, arguments) } => Recorder::launched();
    cuLaunchKernel(
        function: u64, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared: u32, stream: u64, arguments: u64, extra: u64
    ) before { launching(0, Host(0)) } => Recorder::launched();
    cuLaunch, cuLaunchGrid, cuLaunchGridAsync(function: u64, width: i32, height: i32, stream: u64) before { launching(0, Host(0)) } => Recorder::launched();

    cudaDeviceSynchronize, cudaStreamSynchronize, cudaStreamSynchronize_ptsz, cudaStreamQuery, cudaStreamQuery_ptsz, cudaEventSynchronize, cudaEventQuery,
        cuCtxSynchronize, cuCtxSynchronize_v2, cuStreamSynchronize, cuStreamQuery, cuEventSynchronize, cuEventQuery(which: u64) => Recorder::with(Recorder::waited);
}
