//! The pure Rust back end.
#![forbid(unsafe_code)]

use rayon::prelude::*;

use crate::{InputStruct, Point, float3, int3};

pub(crate) fn transform(points: &mut [Point], inputs: &mut [InputStruct]) {
    points.par_iter_mut().zip(inputs).with_min_len(4096).for_each(|(point, input)| {
        let Point { x, y, z, w } = *point;
        let InputStruct { mirror, scale, shift, step } = *input;
        let moved = |value: f32, by: f32| value.mul_add(scale as f32, by);
        *point = Point {
            x: float3 { x: moved(x.x, shift.x), y: moved(x.y, shift.y), z: moved(x.z, shift.z) },
            y: int3 { x: y.x.wrapping_add(step), y: y.y.wrapping_sub(step), z: y.z ^ step },
            z: if mirror == 0 { z + 1.0 } else { -z },
            w: w.wrapping_add(1),
        };
        *input = InputStruct {
            mirror: (mirror == 0).into(),
            scale: scale * 0.5,
            shift: x,
            step: point.w,
        };
    });
}
