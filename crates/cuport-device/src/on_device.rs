//! Copies and fills within a device's memory, which the host never sees.
#![allow(unsafe_code)]

use std::ptr;

use cudarc::driver::result;

use crate::error::{Error, Result};
use crate::lent::Lent;
use crate::{Array, ArrayMut, Flat, Gpu};

/// The address of the first `bytes` bytes of an array of `T`, which `gpu` is about to use.
fn start<T>(gpu: &Gpu, lent: &Lent<'_>, bytes: usize) -> Result<u64> {
    crate::device::within::<u8>(lent.count * size_of::<T>(), 0, bytes)?;
    if !lent.home.is_some_and(|home| home.is(gpu)) {
        return Err(Error::Invalid(
            "an array belongs to another `Gpu`; upload it to this one".into(),
        ));
    }
    gpu.settle()?;
    gpu.cuda().map_or(Ok(()), |stream| stream.context().bind_to_thread())?;
    Ok(lent.address)
}

/// Sets the first `bytes` bytes of `to`.
pub fn fill<T: Flat>(gpu: &Gpu, to: &mut impl ArrayMut<T>, byte: u8, bytes: usize) -> Result<()> {
    let lent = to.lend_mut(gpu);
    let to = start::<T>(gpu, &lent, bytes)?;
    // SAFETY: the array has these bytes, and any bytes are a `T`. It is freed in the order of this stream.
    unsafe {
        match gpu.cuda() {
            Some(stream) => result::memset_d8_async(to, byte, bytes, stream.cu_stream())?,
            None => ptr::with_exposed_provenance_mut::<u8>(to as usize).write_bytes(byte, bytes),
        }
    }
    Ok(())
}

/// Copies the first `bytes` bytes of `from` into `to`. Returns false, and copies nothing, if the two overlap.
pub fn copy<T: Flat, U: Flat>(
    gpu: &Gpu,
    to: &mut impl ArrayMut<T>,
    from: &impl Array<U>,
    bytes: usize,
) -> Result<bool> {
    let lent = [to.lend_mut(gpu), from.lend(gpu)];
    let (to, from) = (start::<T>(gpu, &lent[0], bytes)?, start::<U>(gpu, &lent[1], bytes)?);
    if to.abs_diff(from) < bytes as u64 {
        return Ok(false);
    }
    // SAFETY: as for `fill`, and the two do not overlap.
    unsafe {
        match gpu.cuda() {
            Some(stream) => result::memcpy_dtod_async(to, from, bytes, stream.cu_stream())?,
            None => crate::host_memory::copy(from as usize, to as usize, bytes),
        }
    }
    Ok(true)
}

/// Overwrites the first `bytes` bytes of `to`. `fill` supplies each piece, and also gets its offset.
pub fn upload_with<T: Flat>(
    gpu: &Gpu,
    to: &mut impl ArrayMut<T>,
    bytes: usize,
    fill: &mut dyn FnMut(usize, &mut [u8]),
) -> Result<()> {
    let lent = to.lend_mut(gpu);
    let address = start::<T>(gpu, &lent, bytes)?;
    gpu.staged(|staging| staging.upload(address, bytes, fill))?;
    gpu.wait()
}

/// Gives the first `bytes` bytes of `from` to `take`, in pieces. They are not recorded.
pub fn download_with<T: Flat>(
    gpu: &Gpu,
    from: &impl Array<T>,
    bytes: usize,
    take: &mut dyn FnMut(usize, &[u8]),
) -> Result<()> {
    let lent = from.lend(gpu);
    let address = start::<T>(gpu, &lent, bytes)?;
    gpu.staged(|staging| staging.download(address, bytes, take))
}
