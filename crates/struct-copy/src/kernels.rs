//! The port's kernels.

use cuport_kernel::{Global, Thread, float3, int3, kernel};

use crate::bindings::{InputStruct, Point};

#[kernel]
pub(crate) fn transform(t: Thread, points: &[Global<Point>], inputs: &[Global<InputStruct>]) {
    let i = t.global_x();
    if i >= points.len() {
        return;
    }
    let Point { x, y, z, w } = points[i].get();
    let InputStruct { mirror, scale, shift, step } = inputs[i].get();
    let moved = |value: f32, by: f32| value.mul_add(scale as f32, by);
    let w = w.wrapping_add(1);

    points[i].set(Point {
        x: float3::new(moved(x.x, shift.x), moved(x.y, shift.y), moved(x.z, shift.z)),
        y: int3::new(y.x.wrapping_add(step), y.y.wrapping_sub(step), y.z ^ step),
        z: if mirror == 0 { z + 1.0 } else { -z },
        w,
    });
    inputs[i].set(InputStruct {
        mirror: (mirror == 0).into(),
        scale: scale * 0.5,
        shift: x,
        step: w,
    });
}

cuport_kernel::layouts!(Point { x, y, z, w }, InputStruct { mirror, scale, shift, step });
