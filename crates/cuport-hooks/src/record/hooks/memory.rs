//! Allocating and freeing.

use super::{disguise, hook};
use crate::forward::call_next;
use crate::record::allocations::{AllocationKind, Allocations};
use crate::record::process::Host;
use crate::record::recorder::Recorder;

fn allocated(base: u64, size: u64, kind: AllocationKind) {
    Recorder::with(|recorder| recorder.allocated(base, size, kind));
}

fn change(change: impl FnOnce(&mut Allocations)) {
    Recorder::with(|recorder| {
        change(&mut recorder.allocations);
        Ok(())
    });
}

hook! {
    cudaMalloc(out: Host, size: u64) before { disguise::shift_addresses() } => allocated(out.word(), size, AllocationKind::Device);
    cuMemAlloc_v2(out: Host, size: u64) => allocated(out.word(), size, AllocationKind::Device);
    // Stream-ordered memory cannot be used before its stream reaches the allocation, so it is not
    // filled with the mark for unwritten bytes.
    cudaMallocAsync, cudaMallocAsync_ptsz, cuMemAllocAsync, cuMemAllocAsync_ptsz(out: Host, size: u64, stream: u64) =>
        change(|all| all.add(out.word(), size, AllocationKind::Device, Vec::new()));
    cudaMallocPitch, cuMemAllocPitch_v2(out: Host, pitch: Host, width: u64, height: u64, access: u32) =>
        allocated(out.word(), pitch.word() * height, AllocationKind::Device);
    cudaMalloc3D(out: Host, extent: Extent) => allocated(out.word(), out.at(8).word() * extent.0[1] * extent.0[2], AllocationKind::Device);
    cudaMallocManaged, cuMemAllocManaged(out: Host, size: u64, flags: u32) => allocated(out.word(), size, AllocationKind::Managed);
    cudaMallocHost, cudaHostAlloc, cuMemAllocHost_v2, cuMemHostAlloc(out: Host, size: u64, flags: u32) => allocated(out.word(), size, AllocationKind::Pinned);
    cudaHostRegister, cuMemHostRegister_v2(start: u64, size: u64, flags: u32) => change(|all| all.add(start, size, AllocationKind::Pinned, Vec::new()));
    cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2(out: Host, address: u64, flags: u32) => change(|all| all.hand_over(address, None));
    cudaGetSymbolAddress(out: Host, symbol: u64) => {
        let mut size = 0;
        let room = &raw mut size;
        call_next!(cudaGetSymbolSize(room: *mut u64, symbol: u64));
        change(|all| all.add(out.word(), size, AllocationKind::Device, Vec::new()));
    };
    cuModuleGetGlobal_v2(out: Host, size: Host, module: u64, name: u64) => if out.0 != 0 && size.0 != 0 {
        change(|all| all.add(out.word(), size.word(), AllocationKind::Device, Vec::new()));
    };

    // Freeing waits for the device. The allocation is removed before the call, because another thread
    // may be given the same address as soon as it is freed.
    cudaFree, cudaFreeAsync, cudaFreeAsync_ptsz, cudaFreeHost, cudaHostUnregister, cuMemFree_v2, cuMemFreeAsync, cuMemFreeAsync_ptsz,
        cuMemFreeHost, cuMemHostUnregister, cudaFreeArray(address: u64, stream: u64) before {
            Recorder::with(Recorder::waited);
            change(|all| all.remove(address))
        } => {};
    cudaDeviceReset, cuCtxDestroy_v2, cuCtxDetach, cuDevicePrimaryCtxReset_v2(context: u64) before { Recorder::with(Recorder::waited) } =>
        change(Allocations::clear);
    cuDevicePrimaryCtxRelease_v2(device: u64) before { Recorder::with(Recorder::waited) } => {};
}

/// `cudaExtent`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Extent([u64; 3]);

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterManagedVar(
    module: u64,
    slot: Host,
    other: u64,
    name: Host,
    external: i32,
    size: u64,
    constant: i32,
    global: i32,
) {
    call_next!(__cudaRegisterManagedVar(module: u64, slot: Host, other: u64, name: Host, external: i32, size: u64, constant: i32, global: i32));
    Recorder::with(|recorder| {
        recorder.managed.push((module, slot, size, name.text()));
        Ok(())
    });
}
