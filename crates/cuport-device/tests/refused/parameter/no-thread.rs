#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::kernel;
use types::*;

#[kernel]
fn k(x: f32) {}

fn main() {}
