//! The calls that nvcc writes into a program, to tell the runtime of its device code.

use crate::device::Device;
use crate::process::Pointer;
use crate::streams::WaitTarget;

#[unsafe(no_mangle)]
unsafe extern "C" fn __cudaRegisterFatBinary(wrapper: Pointer) -> u64 {
    Device::with("", |device| device.modules.register(wrapper))
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFatBinaryEnd() {}

#[unsafe(no_mangle)]
extern "C" fn __cudaUnregisterFatBinary() {
    let _ = Device::with("__cudaUnregisterFatBinary", |device| device.wait(WaitTarget::Idle));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __cudaRegisterFunction(module: u64, stub: u64, _: Pointer, name: Pointer) {
    Device::with("", |device| device.modules.register_function(stub, module, name.text()));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __cudaRegisterVar(module: u64, stand_in: u64, _: Pointer, name: Pointer) {
    Device::with("", |device| device.modules.register_variable(stand_in, module, name.text()));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __cudaRegisterManagedVar(
    module: u64,
    slot: Pointer<u64>,
    _: Pointer,
    name: Pointer,
) {
    Device::with("", |device| device.modules.register_managed(slot, module, name.text()));
}

/// Called before the host first uses a managed variable.
#[unsafe(no_mangle)]
extern "C" fn __cudaInitModule(module: u64) -> bool {
    Device::with("", |device| device.modules.module(module, &mut device.memory).is_ok())
}
