#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{Global, Thread, cast_cells, kernel};
use types::*;

#[kernel]
fn k(t: Thread, rows: &[Global<Row>]) {
    cast_cells::<u64, _>(rows);
}

fn main() {}
