#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{ReadOnly, Thread, kernel};
use types::*;

#[kernel]
fn k(t: Thread, view: &ReadOnly<Row>) {
    view.arr[0].set(1.0);
}

fn main() {}
