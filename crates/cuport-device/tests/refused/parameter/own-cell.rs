#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{Global, Thread, kernel};
use types::*;

#[kernel]
fn k(t: Thread, x: &[own::Global<u8>]) {}
mod own {
    pub struct Global<T>(pub [T; 99]);
}

fn main() {}
