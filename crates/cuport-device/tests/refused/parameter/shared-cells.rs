#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{Shared, Thread, kernel};
use types::*;

#[kernel]
fn k(t: Thread, x: &[Shared<f32>]) {}

fn main() {}
