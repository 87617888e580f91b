//! The last error, and the names of errors.

use std::ffi::{CStr, c_char};

use cuport_finding::{CODES, Code};

use super::{LAST_ERROR, export, query};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::process::Pointer;

fn text(number: i32, field: fn(&Code) -> &'static CStr) -> Option<*const c_char> {
    CODES
        .iter()
        .find(|code| code.number == number)
        .map(field)
        .filter(|text| !text.is_empty())
        .map(CStr::as_ptr)
}

const UNKNOWN: &CStr = c"unrecognized error code";

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(number: i32) -> *const c_char {
    text(number, |code| code.name).unwrap_or(UNKNOWN.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(number: i32) -> *const c_char {
    text(number, |code| code.string).unwrap_or(UNKNOWN.as_ptr())
}

/// Returns `code`. A program that is given an error here knows that something has failed, so the unread
/// errors are forgotten.
fn read(code: i32) -> i32 {
    if code != 0 {
        Device::with("", |device| device.unchecked.failures.clear());
    }
    code
}

/// The loader runs this when the program has ended, after the program's own destructors.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_END: extern "C" fn() = {
    extern "C" fn at_end() {
        crate::device::ending::run();
    }
    at_end
};

#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> i32 {
    read(LAST_ERROR.take())
}

#[unsafe(no_mangle)]
extern "C" fn cudaPeekAtLastError() -> i32 {
    read(LAST_ERROR.get())
}

fn put(device: &mut Device, out: Pointer<u64>, text: Option<*const c_char>) -> Result {
    device.put(out, text.map_or(0, |text| text as u64))?;
    Error::InvalidValue.unless(text.is_some())
}

export! {
    query cuGetErrorName(number: i32, out: Pointer<u64>) => |device| put(device, out, text(number, |code| code.driver_name));
    query cuGetErrorString(number: i32, out: Pointer<u64>) => |device| put(device, out, text(number, |code| code.string));
}
