//! `cudaMemcpy` and `cudaMemset`. Each size counts bytes.

use cuport_device::__private::is_recording;
use cuport_device::Flat;
use cuport_kernel::Ptr;

use super::{DeviceSource, DeviceTarget, Result, is_on_host};
use crate::c::{Source, Target, bytes_of, check_size, memcpy};

/// `cudaMemcpyHostToDevice`.
#[track_caller]
pub fn to_device(mut to: impl DeviceTarget, from: impl Source, bytes: u64) -> Result {
    if bytes == 0 {
        return Ok(());
    }
    check_size(from.size(), 0, bytes as usize);
    to.receive(bytes as usize, &mut |start, piece| from.read(start, piece))
}

/// `cudaMemcpyDeviceToHost`.
#[track_caller]
pub fn to_host<S: DeviceSource>(mut to: impl Target, from: S, bytes: u64) -> Result {
    let (bytes, each) = (bytes as usize, size_of::<S::Element>());
    match bytes {
        0 => {}
        // The matrix compares a download as a whole, and by the type of its elements.
        _ if is_recording() && bytes.is_multiple_of(each) => {
            to.write(0, &bytes_of(&from.fetch::<S::Element>(0, bytes / each, true)?))
        }
        _ if is_recording() => to.write(0, &from.fetch(0, bytes, true)?),
        _ => {
            check_size(to.size(), 0, bytes);
            from.hand_over(bytes, &mut |start, piece| to.write(start, piece))?;
        }
    }
    Ok(())
}

/// `cudaMemcpyDeviceToDevice`.
pub fn on_device(mut to: impl DeviceTarget, from: impl DeviceSource, bytes: u64) -> Result {
    if bytes == 0 || to.copy_from(&from, bytes as usize)? {
        return Ok(());
    }
    to.store(0, &from.fetch(0, bytes as usize, false)?)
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
    if bytes == 0 { Ok(()) } else { to.fill(byte as u8, bytes as usize) }
}

/// `cudaMemset2D`.
pub fn fill_rows<T>(to: Ptr<T>, pitch: u64, byte: i32, width: u64, height: u64) -> Result {
    (0..height).try_for_each(|row| fill(to.part::<u8>(row * pitch), byte, width))
}

#[cfg(test)]
mod tests {
    use super::{to_device, to_host};
    use crate::cuda::gpu;

    #[test]
    fn a_copy_of_several_pieces_moves_just_its_bytes() {
        let (sent, mut back) = (Vec::from_iter(1..=700_000_u32), vec![7_u32; 700_000]);
        let mut there = gpu().zeros::<u32>(sent.len()).unwrap();
        to_device(&mut there, &sent[..], 4 * 600_001).unwrap();
        to_host(&mut back[..], &there, 4 * 650_003).unwrap();
        assert!(back == [&sent[..600_001], &[0; 50_002], &[7; 49_997]].concat());
    }
}
