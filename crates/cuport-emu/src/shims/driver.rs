//! Contexts and modules, which only the driver API shows. All contexts are the same one.

use std::fs;

use super::{call, export, query};
use crate::attributes::check_ordinal;
use crate::context::{self, CONTEXT};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::fatbin;
use crate::process::Pointer;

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

export! {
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

    call cuModuleLoadData, cuModuleLoadDataEx, cuModuleLoadFatBinary(out: Pointer<u64>, image: Pointer) => |device| {
        let texts = fatbin::in_memory(device.reachable(image, 1)?);
        device.give(out, |device| device.modules.load(texts, &mut device.memory))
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
