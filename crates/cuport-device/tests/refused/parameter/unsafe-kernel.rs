#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{Thread, kernel};
use types::*;

#[kernel]
unsafe fn k(t: Thread) {}

fn main() {}
