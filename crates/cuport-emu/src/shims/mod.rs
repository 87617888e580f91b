//! The exported functions. Each translates its C arguments, and leaves the work to [`Device`].
//!
//! # Safety
//!
//! Those that take pointers are `unsafe`. Their caller has the duties that CUDA documents for the call.

mod blas;
mod driver;
mod errors;
mod execution;
mod fft;
mod files;
mod management;
mod memory;
mod missing;
mod parameters;
mod probes;
mod random;
mod registration;
mod streams;
mod textures;

use std::cell::Cell;

use crate::device::Device;
use crate::error::Result;

thread_local! {
    static LAST_ERROR: Cell<i32> = const { Cell::new(0) };
}

/// What a call does. With a type of its own for each, the functions below would be compiled hundreds of times.
type Work<'a> = &'a mut dyn FnMut(&mut Device) -> Result;

/// Runs a CUDA call that still works after a kernel has failed, and returns its error code.
fn query(name: &'static str, work: Work<'_>) -> i32 {
    answer(name, &mut |device| device.admit(false).and_then(|()| work(device)))
}

fn answer(name: &'static str, work: Work<'_>) -> i32 {
    let code = Device::with(name, |device| {
        let errors = device.journal.errors;
        let Err(error) = work(device) else { return 0 };
        if errors == device.journal.errors {
            device.note_failure(error);
        }
        error as i32
    });
    if code != 0 && name.trim_start_matches('_').starts_with("cuda") {
        LAST_ERROR.set(code);
    }
    code
}

/// Runs an ordinary CUDA call, and returns its error code. Once a kernel has failed, `work` is skipped
/// and the sticky error is returned.
fn call(name: &'static str, work: Work<'_>) -> i32 {
    answer(name, &mut |device| match device.sticky {
        Some(_) => device.flush(),
        None => device.admit(true).and_then(|()| work(device)),
    })
}

/// A [`call`] that puts its work into `stream`, and need not wait for it.
fn enqueue(name: &'static str, stream: u64, work: Work<'_>) -> i32 {
    call(name, &mut |device| {
        device.asynchronous = Some(device.stream(stream)?);
        work(device)
    })
}

/// Exports each body under all of its names. An entry starts with the function that runs the body:
/// [`call`], [`query`] or a library's equivalent, such as `cublas`. The names after a `|` are the
/// asynchronous forms, which take a stream as one more parameter.
macro_rules! export {
    ($($mode:ident $($name:ident),+ $(| $($later:ident),+)? ($($parameter:tt)*) => $body:expr;)*) => {$(
        export!(@each $mode ($($parameter)*) $body; $($name)+);
        export!(@later ($($parameter)*) $body; $($($later)+)?);
    )*};
    (@later $parameters:tt $body:expr; $($name:ident)*) => {$(export!(@enqueue $name $parameters $body);)*};
    (@enqueue $name:ident ($($parameter:tt)*) $body:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter)*, stream: u64) -> i32 {
            $crate::shims::enqueue(stringify!($name), stream, &mut $body)
        }
    };
    (@each $mode:ident $parameters:tt $body:expr; $($name:ident)+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name $parameters -> i32 {
            $mode(stringify!($name), &mut $body)
        }
    )+};
}

use export;
