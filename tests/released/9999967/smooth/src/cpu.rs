use crate::bindings::Window;

pub(crate) fn smoothed(signal: &[f32], w: Window) -> Vec<f32> {
    let padded = [&[0.0], signal, &[0.0]].concat();
    padded.windows(3).map(|near| w.side * (near[0] + near[2]) + w.middle * near[1]).collect()
}
