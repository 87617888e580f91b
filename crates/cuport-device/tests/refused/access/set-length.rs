#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{Global, Thread, kernel};
use types::*;

#[kernel]
fn k(t: Thread, rows: &[Global<Row>]) {
    rows[0].n.set(9);
}

fn main() {}
