#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{Thread, kernel};
use types::*;

#[kernel]
fn k(t: Thread, x: &'static [f32]) {}

fn main() {}
