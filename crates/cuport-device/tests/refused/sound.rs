#![forbid(unsafe_code)]
#![allow(unused)]

mod types;

use cuport_device::{Device, Gpu, Grid};
use cuport_kernel::{Global, ReadOnly, Thread, kernel};
use types::*;

fn launch(gpu: &Gpu, g: Grid, mut a: Device<[f32]>, mut b: Device<[f32]>) {
    copy(gpu, g, &a, &mut b);
}

#[kernel]
fn k(
    t: Thread,
    y: &[Global<f32>],
    rows: &[Global<Row>],
    view: &ReadOnly<Row>,
    packed: &Global<Packed>,
) {
    rows[0].arr[0].set(view.arr[0].get());
    y[0].set(packed.get().value as f32);
}

fn main() {}
