//! The exported functions. Each translates its C arguments, and leaves the work to [`Device`].
//!
//! An asynchronous call is another name for its synchronous twin: the C calling convention lets
//! that ignore the stream at the end.

mod driver;
mod errors;
mod execution;
mod management;
mod memory;
mod missing;
mod parameters;
mod registration;
mod streams;
mod textures;

use std::cell::Cell;

use crate::device::Device;
use crate::error::Result;

thread_local! {
    static LAST_ERROR: Cell<i32> = const { Cell::new(0) };
}

/// A call that works after a kernel has failed.
fn query(name: &'static str, work: impl FnOnce(&mut Device) -> Result) -> i32 {
    let code = Device::with(name, work).map_or_else(|error| error as i32, |()| 0);
    if code != 0 && name.trim_start_matches('_').starts_with("cuda") {
        LAST_ERROR.set(code);
    }
    code
}

/// A call that does not.
fn call(name: &'static str, work: impl FnOnce(&mut Device) -> Result) -> i32 {
    query(name, |device| match device.sticky {
        Some(_) => device.synchronize(),
        None => work(device),
    })
}

/// Exports each body under its names, as a [`call`] or a [`query`].
macro_rules! export {
    ($($mode:ident $($name:ident),+ ($($parameter:tt)*) => $body:expr;)*) => {
        $(export!(@each $mode ($($parameter)*) $body; $($name)+);)*
    };
    (@each $mode:ident $parameters:tt $body:expr; $($name:ident)+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name $parameters -> i32 {
            $crate::shims::$mode(stringify!($name), $body)
        }
    )+};
}

use export;
