//! The port's kernels, and the types, constants and helpers that they share with the host.
//!
//! This module is compiled for a GPU too, where it has `core`, `cuport_kernel` and `crate::bindings`.
//! To give it a further module, name that in `build.rs`.

use cuport_kernel::{Global, Thread, kernel};

/// An example to replace. It multiplies each value by `factor`.
#[kernel]
pub fn scale(t: Thread, values: &[Global<f32>], factor: f32) {
    let i = t.global_x();
    if i < values.len() {
        values[i].set(values[i].get() * factor);
    }
}
