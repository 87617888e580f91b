//! Choosing the device, asking about it and resetting it.

use super::{call, export, query};
use crate::attributes::{self, CAPACITY, NAME, VERSION, check_ordinal};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::process::Pointer;
use crate::streams::WaitTarget;

fn properties(device: &mut Device, out: Pointer, ordinal: i32, major: usize) -> Result {
    check_ordinal(ordinal)?;
    let bytes = attributes::properties(major);
    device.reachable(out, bytes.len() as u64).map(|out| out.fill(&bytes))
}

export! {
    query cuInit(flags: u32) => |_| Error::InvalidValue.unless(flags == 0);
    query cudaDriverGetVersion, cudaRuntimeGetVersion, cuDriverGetVersion(out: Pointer<i32>) => |device| device.put(out, VERSION);
    query cudaGetDeviceCount, cuDeviceGetCount(out: Pointer<i32>) => |device| device.put(out, 1);
    query cudaGetDevice, cudaChooseDevice, cuCtxGetDevice, cuCtxGetDevice_v2(out: Pointer<i32>) => |device| device.put(out, 0);
    query cuDeviceGet(out: Pointer<i32>, ordinal: i32) => |device| device.give(out, |_| check_ordinal(ordinal).map(|()| ordinal));
    query cudaSetDevice, cudaGLSetGLDevice, cudaInitDevice(ordinal: i32) => |_| check_ordinal(ordinal);
    query cudaDeviceGetAttribute, cuDeviceGetAttribute(out: Pointer<i32>, which: i32, ordinal: i32) =>
        |device| device.give(out, |_| attributes::attribute(which, ordinal));
    query cudaGetDeviceProperties(out: Pointer, ordinal: i32) => |device| properties(device, out, ordinal, 13);
    query cudaGetDeviceProperties_v2(out: Pointer, ordinal: i32) => |device| properties(device, out, ordinal, 12);
    query cuDeviceGetName(out: Pointer, room: i32, ordinal: i32) => |device| {
        check_ordinal(ordinal).and(Error::InvalidValue.unless(room > 0))?;
        let name = [&NAME.as_bytes()[..NAME.len().min(room as usize - 1)], b"\0"].concat();
        device.reachable(out, name.len() as u64).map(|out| out.fill(&name))
    };
    query cuDeviceGetUuid, cuDeviceGetUuid_v2(out: Pointer<[u8; 16]>) => |device| device.put(out, [0; 16]);
    query cuDeviceTotalMem_v2(out: Pointer<u64>) => |device| device.put(out, CAPACITY);
    query cuDeviceComputeCapability(major: Pointer<i32>, minor: Pointer<i32>) => |device| device.put(major, 7).and(device.put(minor, 5));
    query cuCtxGetApiVersion(_: u64, out: Pointer<u32>) => |device| device.put(out, 3020);
    query cuDeviceGetProperties(out: Pointer<[i32; 14]>, ordinal: i32) => |device| {
        check_ordinal(ordinal)?;
        device.put(out, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14].map(|which| attributes::attribute(which, 0).unwrap_or(0)))
    };
    query cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer(out: Pointer<i32>, ordinal: i32, peer: i32) =>
        |device| device.give(out, |_| check_ordinal(ordinal | peer).map(|()| 0));

    query cudaSetDeviceFlags, cuCtxSetFlags(flags: u32) => |device| {
        device.flags = flags;
        Ok(())
    };
    query cudaGetDeviceFlags, cuCtxGetFlags(out: Pointer<u32>) => |device| device.put(out, device.flags);
    call cudaDeviceGetLimit, cudaThreadGetLimit, cuCtxGetLimit(out: Pointer<u64>, which: u32) => |device| device.give(out, |device| Ok(*device.limit(which)));
    call cudaDeviceSetLimit, cudaThreadSetLimit, cuCtxSetLimit(which: u32, value: u64) => |device| {
        // No GPU gives a thread more than 512 KiB of stack.
        Error::InvalidValue.unless(which != 0 || value <= 512 << 10).map(|()| *device.limit(which) = value)
    };
    // The emulator has no caches and no profiler, so these calls do nothing.
    call cudaDeviceSetCacheConfig, cudaThreadSetCacheConfig, cuCtxSetCacheConfig, cudaDeviceSetSharedMemConfig,
        cudaProfilerStart, cudaProfilerStop, cuProfilerStart, cuProfilerStop() => |_| Ok(());
    call cudaDeviceGetCacheConfig, cudaThreadGetCacheConfig, cuCtxGetCacheConfig(out: Pointer<i32>) => |device| device.put(out, 0);

    call cudaDeviceSynchronize, cudaThreadSynchronize, cuCtxSynchronize, cuCtxSynchronize_v2() => |device| device.wait(WaitTarget::Idle);
    query cudaDeviceReset, cudaThreadExit, cuDevicePrimaryCtxReset_v2() => |device| {
        device.reset();
        Ok(())
    };
}
