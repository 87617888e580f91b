//! Launches, and the calls that wait for them.

use std::sync::Once;

use super::hook;
use crate::record::process::{self, Host};
use crate::record::recorder::{Recorder, entered};

#[derive(Clone, Copy)]
#[repr(C)]
struct Dim3([u32; 3]);

pub(super) fn launching(kernel: u64, arguments: Host) {
    // A program that polls a flag in mapped memory gets its results with no further call.
    extern "C" fn ended() {
        entered(|_| Recorder::with(Recorder::waited));
    }
    static FIRST: Once = Once::new();
    FIRST.call_once(|| process::at_exit(ended));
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
    cuLaunchKernel, cuLaunchKernel_ptsz, cuLaunchCooperativeKernel, cuLaunchCooperativeKernel_ptsz(
        function: u64, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared: u32, stream: u64, arguments: u64, extra: u64
    ) before { launching(0, Host(0)) } => Recorder::launched();
    cuLaunch, cuLaunchGrid, cuLaunchGridAsync, cuLaunchKernelEx, cuLaunchKernelEx_ptsz, cudaGraphLaunch, cudaGraphLaunch_ptsz, cuGraphLaunch,
        cuGraphLaunch_ptsz(first: u64, second: u64, third: u64, fourth: u64) before { launching(0, Host(0)) } => Recorder::launched();

    cudaDeviceSynchronize, cudaStreamSynchronize, cudaStreamSynchronize_ptsz, cudaStreamQuery, cudaStreamQuery_ptsz, cudaEventSynchronize, cudaEventQuery,
        cuCtxSynchronize, cuCtxSynchronize_v2, cuStreamSynchronize, cuStreamSynchronize_ptsz, cuStreamQuery, cuStreamQuery_ptsz, cuEventSynchronize,
        cuEventQuery(which: u64) => Recorder::with(Recorder::waited);
    // A callback runs once its stream has got that far, and may read the results at once.
    cudaStreamAddCallback, cudaStreamAddCallback_ptsz, cudaLaunchHostFunc, cudaLaunchHostFunc_ptsz, cuStreamAddCallback, cuStreamAddCallback_ptsz,
        cuLaunchHostFunc, cuLaunchHostFunc_ptsz(stream: u64, function: u64, data: u64, flags: u32) before { Recorder::with(Recorder::waited) } => {};
}
