#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{Thread, cast, kernel};
use types::*;

#[kernel]
fn k(t: Thread, x: &[f32]) {
    cast::<bool>(x);
}

fn main() {}
