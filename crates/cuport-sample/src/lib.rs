//! What the ports' binaries share.
//!
//! `cuport/sample.h` has the same generator, digests and layout lines in C++, so that a legacy
//! program and its port work on the same data and print the same text.
#![forbid(unsafe_code)]

mod backend;
mod c_library;
mod columns;
mod data;
mod layout;
mod status;

pub use backend::Backend;
pub use c_library::{Rand, Rand48};
pub use columns::{Cell, read_columns, read_input};
pub use data::{Digest, Random, weighted_sum};
/// C's `sprintf`, for `%g`, `%e` and the rest. It panics if the format does not fit its arguments.
///
/// ```
/// assert_eq!(cuport_sample::sprintf!("%g %.2e %5d", 0.5, 1234.5_f32, 7), "0.5 1.23e+03     7");
/// ```
pub use fish_printf::sprintf;
pub use layout::{Layout, LayoutFacts};
pub use status::{command, run};

/// Names a result, for the matrix to compare with what the legacy program brings back from the device.
///
/// Everything that a `Gpu` downloads is recorded without this call. Use it for a hand-written CPU
/// path, and for data that the port keeps in another shape. Outside the matrix it does nothing.
#[track_caller]
pub fn result<T: cuport_device::Flat>(name: &str, values: &[T]) {
    cuport_device::__private::record_result(name, values);
}
