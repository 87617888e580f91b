//! cuBLAS: its handles and its copies, in the old form of `cublas.h` and in that of `cublas_v2.h`.

mod arguments;
mod routines;

use std::sync::atomic::{AtomicI32, Ordering};

use cuport_ptx::AllocationKind;

use super::export;
use crate::device::Device;
use crate::device::copy::{Side, TO_DEVICE, TO_HOST};
use crate::device::libraries::blas::Handle;
use crate::error::{Error, Result};
use crate::process::Pointer;
use crate::streams::WaitTarget;

/// The implicit handle of the old form, whose routines take no handle.
const IMPLIED: u64 = u64::MAX;
const VERSION: i32 = 130_100;

/// The status of the last routine of the old form. Those routines return no status, so the program asks
/// `cublasGetError`.
static LAST_STATUS: AtomicI32 = AtomicI32::new(0);

/// Returns a `cublasStatus_t`.
fn cublas(name: &'static str, work: super::Work<'_>) -> i32 {
    let statuses = [
        (Error::InvalidHandle, 1),
        (Error::OutOfMemory, 3),
        (Error::InvalidValue, 7),
        (Error::InvalidPitch, 7),
    ];
    match super::call(name, work) {
        0 => 0,
        code => statuses
            .iter()
            .find(|(error, _)| *error as i32 == code)
            .map_or(13, |(_, status)| *status),
    }
}

fn handle(device: &mut Device, handle: u64) -> Result<&mut Handle> {
    let handles = &mut device.libraries.blas;
    if handle == IMPLIED {
        return Ok(handles.entry(IMPLIED).or_default());
    }
    handles.get_mut(&handle).ok_or(Error::InvalidHandle)
}

/// Copies `columns` runs of `rows` elements of `size` bytes. `sides` are the source and the
/// destination, each as its start and the number of elements from one run to the next.
fn copy(
    device: &mut Device,
    [rows, columns, size]: [i32; 3],
    sides: [(Pointer, i32); 2],
    direction: u32,
) -> Result {
    Error::InvalidValue
        .unless(rows >= 0 && columns >= 0 && size > 0 && sides.iter().all(|side| side.1 > 0))?;
    let bytes = |count: i32| count as u64 * size as u64;
    let [from, to] = sides.map(|(start, step)| Side::rows(start, bytes(step)));
    match sides.iter().all(|side| side.1 == rows) {
        true => {
            device.copy(to.start, from.start, bytes(rows).saturating_mul(columns as u64), direction)
        }
        false => device.copy_shape(to, from, [bytes(rows), columns as u64, 1], direction),
    }
}

/// Makes the copy in progress an asynchronous one in `stream`.
fn later(device: &mut Device, stream: u64) -> Result<&mut Device> {
    device.asynchronous = Some(device.stream(stream)?);
    Ok(device)
}

#[unsafe(no_mangle)]
extern "C" fn cublasGetError() -> i32 {
    let status = LAST_STATUS.swap(0, Ordering::Relaxed);
    if status != 0 {
        Device::with("", |device| device.unchecked.failures.clear());
    }
    status
}

export! {
    cublas cublasInit() => |device| handle(device, IMPLIED).map(|found| *found = Handle::default());
    cublas cublasShutdown() => |device| {
        *handle(device, IMPLIED)? = Handle::default();
        device.wait(WaitTarget::Idle)
    };
    cublas cublasSetKernelStream(stream: u64) => |device| handle(device, IMPLIED).map(|found| found.stream = stream);
    cublas cublasAlloc(count: i32, size: i32, out: Pointer<u64>) => |device| device.give(out, |device| {
        Error::InvalidValue.unless(count > 0 && size > 0)?;
        device.allocate(count as u64 * size as u64, AllocationKind::Device)
    });
    cublas cublasFree(address: u64) => |device| device.free(address, &[AllocationKind::Device, AllocationKind::Managed]);
    cublas cublasGetVersion(out: Pointer<i32>) => |device| device.put(out, VERSION);

    cublas cublasCreate_v2(out: Pointer<u64>) => |device| device.give(out, |device| {
        let id = device.libraries.handle() << 8;
        device.libraries.blas.insert(id, Handle::default());
        Ok(id)
    });
    cublas cublasDestroy_v2(id: u64) => |device| {
        Error::InvalidHandle.unless(device.libraries.blas.remove(&id).is_some())?;
        device.wait(WaitTarget::Idle)
    };
    cublas cublasGetVersion_v2(_: u64, out: Pointer<i32>) => |device| device.put(out, VERSION);
    cublas cublasSetStream_v2(id: u64, stream: u64) => |device| handle(device, id).map(|found| found.stream = stream);
    cublas cublasGetStream_v2(id: u64, out: Pointer<u64>) => |device| device.give(out, |device| Ok(handle(device, id)?.stream));
    cublas cublasSetPointerMode_v2(id: u64, mode: u32) => |device| handle(device, id).map(|found| found.points_to_device = mode == 1);
    cublas cublasGetPointerMode_v2(id: u64, out: Pointer<u32>) => |device| device.give(out, |device| Ok(handle(device, id)?.points_to_device.into()));
    // These modes only allow a GPU to be less exact, so the emulator ignores them.
    cublas cublasSetAtomicsMode, cublasSetMathMode(id: u64) => |device| handle(device, id).map(drop);

    cublas cublasSetVector(count: i32, size: i32, from: Pointer, from_step: i32, to: Pointer, to_step: i32) =>
        |device| copy(device, [1, count, size], [(from, from_step), (to, to_step)], TO_DEVICE);
    cublas cublasGetVector(count: i32, size: i32, from: Pointer, from_step: i32, to: Pointer, to_step: i32) =>
        |device| copy(device, [1, count, size], [(from, from_step), (to, to_step)], TO_HOST);
    cublas cublasSetMatrix(rows: i32, columns: i32, size: i32, from: Pointer, from_step: i32, to: Pointer, to_step: i32) =>
        |device| copy(device, [rows, columns, size], [(from, from_step), (to, to_step)], TO_DEVICE);
    cublas cublasGetMatrix(rows: i32, columns: i32, size: i32, from: Pointer, from_step: i32, to: Pointer, to_step: i32) =>
        |device| copy(device, [rows, columns, size], [(from, from_step), (to, to_step)], TO_HOST);
    cublas cublasSetVectorAsync(count: i32, size: i32, from: Pointer, from_step: i32, to: Pointer, to_step: i32, stream: u64) =>
        |device| copy(later(device, stream)?, [1, count, size], [(from, from_step), (to, to_step)], TO_DEVICE);
    cublas cublasGetVectorAsync(count: i32, size: i32, from: Pointer, from_step: i32, to: Pointer, to_step: i32, stream: u64) =>
        |device| copy(later(device, stream)?, [1, count, size], [(from, from_step), (to, to_step)], TO_HOST);
    cublas cublasSetMatrixAsync(rows: i32, columns: i32, size: i32, from: Pointer, from_step: i32, to: Pointer, to_step: i32, stream: u64) =>
        |device| copy(later(device, stream)?, [rows, columns, size], [(from, from_step), (to, to_step)], TO_DEVICE);
    cublas cublasGetMatrixAsync(rows: i32, columns: i32, size: i32, from: Pointer, from_step: i32, to: Pointer, to_step: i32, stream: u64) =>
        |device| copy(later(device, stream)?, [rows, columns, size], [(from, from_step), (to, to_step)], TO_HOST);
}
