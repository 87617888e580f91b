//! `cudaMemcpy` and `cudaMemset`. Each size counts bytes.

use cuport_device::Flat;
use cuport_kernel::Ptr;

use super::{DeviceSource, DeviceTarget, Result, is_on_host};
use crate::c::{Source, Target, bytes_of, memcpy};

/// `cudaMemcpyHostToDevice`.
#[track_caller]
pub fn to_device(mut to: impl DeviceTarget, from: impl Source, bytes: u64) -> Result {
    if bytes == 0 { Ok(()) } else { to.store(0, &from.bytes(bytes as usize)) }
}

/// `cudaMemcpyDeviceToHost`.
#[track_caller]
pub fn to_host<S: DeviceSource>(mut to: impl Target, from: S, bytes: u64) -> Result {
    let (bytes, each) = (bytes as usize, size_of::<S::Element>());
    match bytes {
        0 => {}
        _ if bytes.is_multiple_of(each) => {
            to.write(0, &bytes_of(&from.fetch::<S::Element>(0, bytes / each, true)?))
        }
        _ => to.write(0, &from.fetch(0, bytes, true)?),
    }
    Ok(())
}

/// `cudaMemcpyDeviceToDevice`. The bytes pass through the host.
pub fn on_device(mut to: impl DeviceTarget, from: impl DeviceSource, bytes: u64) -> Result {
    if bytes == 0 { Ok(()) } else { to.store(0, &from.fetch(0, bytes as usize, false)?) }
}

/// `cudaMemcpy` in the direction that its checked pointers tell.
#[track_caller]
pub fn copy<T, U: Flat>(to: Ptr<T>, from: Ptr<U>, bytes: u64) -> Result {
    match [is_on_host(to), is_on_host(from)] {
        [true, true] => memcpy(to, from, bytes),
        [true, false] => to_host(to, from, bytes)?,
        [false, true] => to_device(to, from, bytes)?,
        [false, false] => on_device(to, from, bytes)?,
    }
    Ok(())
}

/// `cudaMemcpy2D`. Each side is a pointer and the distance between its rows.
#[track_caller]
pub fn copy_rows<T, U: Flat>(
    (to, to_pitch): (Ptr<T>, u64),
    (from, from_pitch): (Ptr<U>, u64),
    width: u64,
    height: u64,
) -> Result {
    if to_pitch == width && from_pitch == width {
        return copy(to, from, width * height);
    }
    for row in 0..height {
        copy(to.part::<T>(row * to_pitch), from.part::<U>(row * from_pitch), width)?;
    }
    Ok(())
}

/// `cudaMemset`.
pub fn fill(mut to: impl DeviceTarget, byte: i32, bytes: u64) -> Result {
    let (piece, bytes) = (vec![byte as u8; bytes.min(1 << 24) as usize], bytes as usize);
    (0..bytes)
        .step_by(1 << 24)
        .try_for_each(|start| to.store(start, &piece[..piece.len().min(bytes - start)]))
}

/// `cudaMemset2D`.
pub fn fill_rows<T>(to: Ptr<T>, pitch: u64, byte: i32, width: u64, height: u64) -> Result {
    (0..height).try_for_each(|row| fill(to.part::<u8>(row * pitch), byte, width))
}
