#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_device::{Device, Gpu, Grid};
use types::*;

fn launch(gpu: &Gpu, g: Grid, mut a: Device<[f32]>, mut b: Device<[f32]>) {
    copy(gpu, g, &gpu.zeros::<u8>(4).unwrap(), &mut b);
}

fn main() {}
