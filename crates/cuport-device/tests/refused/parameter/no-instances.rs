#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{Thread, kernel};
use types::*;

#[kernel]
fn k<T>(t: Thread) {}

fn main() {}
