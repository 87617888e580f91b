//! The driver's launches before CUDA 4, whose arguments and shape are set one call at a time.

use super::{call, export};
use crate::device::Device;
use crate::device::launch::{Configuration, Parameters};
use crate::device::modules::StagedLaunch;
use crate::error::{Error, Result};
use crate::process::Pointer;

const MOST_BYTES: usize = 4096;

fn set(device: &mut Device, function: u64, offset: i32, bytes: &[u8]) -> Result {
    let StagedLaunch { arguments, sizes, .. } = &mut device.function(function)?.prepared;
    let start = offset as usize;
    sizes.extend((!bytes.is_empty()).then_some((start, bytes.len())));
    arguments.resize(MOST_BYTES, 0);
    arguments
        .get_mut(start..start.saturating_add(bytes.len()))
        .ok_or(Error::InvalidValue)
        .map(|room| room.copy_from_slice(bytes))
}

fn launch(device: &mut Device, function: u64, width: u32, height: u32) -> Result {
    let (prepared, site) = (device.function(function)?.prepared.clone(), device.here());
    device.arguments.sizes = prepared.sizes.into_values().collect();
    let stream = device.asynchronous.unwrap_or(0);
    device.launch(
        function,
        Configuration::new([width, height, 1], prepared.block, prepared.shared, stream),
        Parameters::Packed(&prepared.arguments),
        site,
    )
}

export! {
    call cuParamSetv(function: u64, offset: i32, value: Pointer, size: u32) =>
        |device| device.reachable(value, size.into()).and_then(|value| set(device, function, offset, value.bytes(size.into())));
    call cuParamSeti(function: u64, offset: i32, value: u32) => |device| set(device, function, offset, &value.to_le_bytes());
    call cuParamSetf(function: u64, offset: i32, value: f32) => |device| set(device, function, offset, &value.to_le_bytes());
    call cuParamSetSize(function: u64, size: i32) => |device| set(device, function, size, &[]);
    call cuFuncSetBlockShape(function: u64, x: u32, y: u32, z: u32) => |device| device.function(function).map(|function| function.prepared.block = [x, y, z]);
    call cuFuncSetSharedSize(function: u64, size: u32) => |device| device.function(function).map(|function| function.prepared.shared = size.into());
    call cuLaunch(function: u64) => |device| launch(device, function, 1, 1);
    call cuLaunchGrid | cuLaunchGridAsync(function: u64, width: u32, height: u32) => |device| launch(device, function, width, height);
}
