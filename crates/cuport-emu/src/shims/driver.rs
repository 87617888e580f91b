//! Contexts and modules, which only the driver API shows. All contexts are the same one.

use std::fs;

use super::{answer, call, export, missing, query};
use crate::attributes::check_ordinal;
use crate::device::Device;
use crate::device::context::{self, CONTEXT};
use crate::error::{Error, Result};
use crate::fatbin;
use crate::process::{self, Pointer};

fn hold(device: &mut Device, out: Pointer<u64>, ordinal: i32) -> Result {
    check_ordinal(ordinal)?;
    device.put(out, CONTEXT).map(|()| device.holds += 1)
}

fn create(device: &mut Device, out: Pointer<u64>, ordinal: i32) -> Result {
    hold(device, out, ordinal).map(|()| context::push())
}

fn release(device: &mut Device) -> Result {
    device.holds = device.holds.checked_sub(1).ok_or(Error::InvalidValue)?;
    if device.holds == 0 && !device.modules.uses_runtime() {
        device.reset();
    }
    Ok(())
}

/// Finds a function of the driver by its name. `status` is told whether there is one, unless it is null.
fn look_up(
    device: &mut Device,
    (name, version, flags): (Pointer, u32, u64),
    out: Pointer<u64>,
    status: Pointer<u32>,
) -> Result {
    Error::InvalidValue.unless(!name.is_null())?;
    if name.text() == missing::PRIVATE_TABLES {
        missing::stop_real_runtime();
    }
    let found = cuport_data::entry_points(&name.text(), version, flags)
        .into_iter()
        .find_map(process::function);
    device.put(out, found.unwrap_or(0)).and(device.offer(status, found.is_none().into()))
}

export! {
    answer cuGetProcAddress(name: Pointer, out: Pointer<u64>, version: u32, flags: u64) =>
        |device| look_up(device, (name, version, flags), out, Pointer::on_device(0).cast());
    answer cuGetProcAddress_v2, cudaGetDriverEntryPointByVersion(name: Pointer, out: Pointer<u64>, version: u32, flags: u64, status: Pointer<u32>) =>
        |device| look_up(device, (name, version, flags), out, status);
    query cuDevicePrimaryCtxRetain(out: Pointer<u64>, ordinal: i32) => |device| hold(device, out, ordinal);
    query cuCtxCreate, cuCtxCreate_v2(out: Pointer<u64>, _: u32, ordinal: i32) => |device| create(device, out, ordinal);
    query cuCtxCreate_v3(out: Pointer<u64>, _: Pointer, _: i32, _: u32, ordinal: i32) => |device| create(device, out, ordinal);
    query cuCtxCreate_v4(out: Pointer<u64>, _: Pointer, _: u32, ordinal: i32) => |device| create(device, out, ordinal);
    query cuDevicePrimaryCtxRelease_v2() => release;
    query cuCtxDestroy, cuCtxDestroy_v2() => |device| release(device).map(|()| _ = context::pop());
    query cuCtxAttach(out: Pointer<u64>) => |device| Error::InvalidContext.unless(context::current() != 0).and_then(|()| hold(device, out, 0));
    query cuCtxDetach() => |device| release(device).map(|()| _ = (device.holds == 0).then(context::pop));
    query cuCtxSetCurrent(wanted: u64) => |_| Error::InvalidValue.unless([0, CONTEXT].contains(&wanted)).map(|()| {
        context::pop();
        (wanted != 0).then(context::push);
    });
    query cuCtxPushCurrent, cuCtxPushCurrent_v2(wanted: u64) => |_| Error::InvalidValue.unless(wanted == CONTEXT).map(|()| context::push());
    query cuCtxGetCurrent(out: Pointer<u64>) => |device| device.put(out, context::current());
    query cuCtxPopCurrent, cuCtxPopCurrent_v2(out: Pointer<u64>) => |device| device.offer(out, context::pop());

    call cuModuleLoadData, cuModuleLoadFatBinary(out: Pointer<u64>, image: Pointer) => |device| load(device, out, image);
    call cuModuleLoadDataEx(out: Pointer<u64>, image: Pointer, count: u32, options: Pointer<u32>, values: Pointer<u64>) => |device| {
        empty_logs(device, count, options, values).and_then(|()| load(device, out, image))
    };
    call cuModuleLoad(out: Pointer<u64>, path: Pointer) => |device| {
        let bytes = fs::read(device.reachable(path, 1)?.text()).map_err(|_| Error::FileNotFound)?;
        device.give(out, |device| device.modules.load(fatbin::in_file(&bytes).map(|text| vec![text]), &mut device.memory))
    };
    call cuModuleUnload(module: u64) => |device| device.unload(module);
    call cuModuleGetFunction(out: Pointer<u64>, module: u64, name: Pointer) => |device| {
        let name = device.reachable(name, 1)?.text();
        device.give(out, |device| device.modules.look_up(module, name, &mut device.memory))
    };
    call cuModuleGetGlobal_v2(address: Pointer<u64>, size: Pointer<u64>, module: u64, name: Pointer) => |device| {
        let name = device.reachable(name, 1)?.text();
        let found = device.modules.module(module, &mut device.memory)?.variable(&name).ok_or(Error::NotFound)?;
        device.offer(address, found.0).and(device.offer(size, found.1))
    };
}

fn load(device: &mut Device, out: Pointer<u64>, image: Pointer) -> Result {
    let texts = fatbin::in_memory(device.reachable(image, 1)?);
    device.give(out, |device| device.modules.load(texts, &mut device.memory))
}

/// Leaves an empty text in each log that the options of `cuModuleLoadDataEx` ask for.
fn empty_logs(
    device: &mut Device,
    count: u32,
    options: Pointer<u32>,
    values: Pointer<u64>,
) -> Result {
    /// `CU_JIT_INFO_LOG_BUFFER` and `CU_JIT_ERROR_LOG_BUFFER`, each with the option for its size.
    const LOGS: [[u32; 2]; 2] = [[3, 4], [5, 6]];
    let names =
        (0..count.into()).map(|i| device.get(options.at(i))).collect::<Result<Vec<u32>>>()?;
    let value_of =
        |option: u32| Some(values.at(names.iter().position(|&name| name == option)? as u64));
    for [log, size] in LOGS {
        if let (Some(log), Some(size)) = (value_of(log), value_of(size))
            && device.get(size)? as u32 > 0
        {
            let log: Pointer<u8> = device.get(log.cast())?;
            device.offer(log, 0)?;
            device.put(size, 0)?;
        }
    }
    Ok(())
}
