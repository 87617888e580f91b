#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{Global, Thread, kernel};
use types::*;

#[kernel]
fn k(t: Thread, y: &[Global<f32>]) {
    y[0] = y[1];
}

fn main() {}
