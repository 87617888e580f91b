//! The port's kernels.
// A GPU keeps an array in registers only if the loops over it are unrolled. Loops over a range of
// indices always are, so the kernels use those in place of iterators.
#![allow(clippy::needless_range_loop)]

mod build;
mod expansion;
mod forces;
mod pulls;
mod sort;

use cuport_kernel::{Float, Global, Scan, Thread, kernel};

pub(crate) use self::build::{
    SAMPLES, choose_cube, gather, key, make_keys, split, sum_leaves, sum_up,
};
pub(crate) use self::forces::{DEEPEST, FORCES_WARPS, forces};
pub(crate) use self::sort::{DIGITS, SORT_WARPS, TILE, count_digits, move_keys, sum_digits};
use crate::bindings::{Cell, Params, vec3};
use crate::records::{Body, Field};

const WARP: usize = cuport_kernel::WARP as usize;
/// The most bodies in a leaf, and in a group that walks the tree together.
pub(crate) const LEAF_SIZE: usize = 16;
pub(crate) const GROUP_SIZE: usize = 64;

/// Adds `kick` times its acceleration to each body's velocity, and then `drift` times the new
/// velocity to its position.
#[kernel(instances(T = [f32, f64]))]
pub fn advance<T: Float>(
    t: Thread,
    bodies: &[Global<Body<T>>],
    fields: &[Field<T>],
    kick: T,
    drift: T,
) {
    let i = t.global_x();
    if let Some(body) = bodies.get(i) {
        let velocity = body.velocity.get() + fields[i].acceleration * kick;
        body.velocity.set(velocity);
        body.position.update(|position| position + velocity * drift);
    }
}

/// The sums of `value` over each lane and the lanes before it.
#[inline(always)]
fn prefix_sums(t: Thread<'_>, value: u32) -> Scan<'_, u32> {
    t.warp().scan(value, |earlier, later| earlier + later)
}

cuport_kernel::layouts!(
    vec3<f32> { x, y, z },
    Cell<f32> { com, mass, size, offset },
    Params<f32> { theta, eps2, dt, n },
    vec3<f64> { x, y, z },
    Cell<f64> { com, mass, size, offset },
    Params<f64> { theta, eps2, dt, n },
);
