#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{Shared, Thread, kernel, shared};
use types::*;

#[kernel]
fn k(t: Thread) {
    shared!(t, kept: f32);
    let _: &'static Shared<f32> = kept;
}

fn main() {}
