#![forbid(unsafe_code)]
#![allow(unused)]

#[path = "../types.rs"]
mod types;

use cuport_kernel::{Thread, kernel};
use types::*;

fn on_another_thread<R>(work: impl FnOnce() -> R + Send) {}

#[kernel]
fn k(t: Thread) {
    on_another_thread(|| t.sync_threads());
}

fn main() {}
