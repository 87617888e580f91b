#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{Thread, kernel, shared};
use types::*;

#[kernel]
fn k(t: Thread) {
    shared!(t, pointer: &f32);
}

fn main() {}
