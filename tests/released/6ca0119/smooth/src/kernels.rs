//! The port's kernels, drafted from those of the legacy program. `cuport replay` holds each against its original.
//!
//! This module is compiled for a GPU too, where it has `core`, `cuport_kernel` and `crate::bindings`.
//! To give it a further module, name that in `build.rs`.

// The names, the constants and the order of things are the original's. Take these away as you tidy up.
#![allow(missing_docs, nonstandard_style, unused_assignments)]
#![allow(unused_variables, unused_comparisons, unused_mut)]
#![allow(clippy::style, clippy::complexity, clippy::manual_memcpy)]
#![allow(clippy::approx_constant, clippy::erasing_op, clippy::eq_op)]
#![allow(clippy::absurd_extreme_comparisons, clippy::never_loop)]

use cuport_kernel::*;

#[derive(Debug, Clone, Copy, Default, Flat)]
#[repr(C)]
pub struct Window {
    pub side: f32,
    pub middle: f32,
}

#[kernel(fused)]
pub fn smooth(t: Thread, out: &[Global<f32>], count: i32, w: Window, source: &[f32]) {
    let i = t.global_x() as i32;
    let sides = fetch(source, i - 1) + fetch(source, i + 1);
    if i < count {
        out[i as usize].set(w.side * sides + w.middle * fetch(source, i));
    }
}
