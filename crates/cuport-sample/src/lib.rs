//! What the ports' binaries share.
//!
//! The generator, the digests and the layout lines have twins in `cuport/sample.h`, so that a
//! legacy program and its port work on the same data and print the same text.
#![forbid(unsafe_code)]

mod backend;
mod columns;
mod data;
mod layout;

use std::io::{self, Write};
use std::process::ExitCode;

pub use backend::Backend;
pub use columns::{Cell, read_columns, read_input};
pub use data::{Digest, Random, weighted_sum};
pub use layout::{Layout, LayoutFacts};

/// Runs the body of a port's `main`, which prints to the writer it is given.
///
/// An error is printed and gives status 2; legacy programs have claimed 1 for success.
pub fn run(body: impl FnOnce(&mut dyn Write) -> anyhow::Result<ExitCode>) -> ExitCode {
    let mut out = cuport_device::__private::Output;
    body(&mut out).and_then(|status| Ok(out.flush().map(|()| status)?)).unwrap_or_else(|error| {
        let kind = error.downcast_ref().map(io::Error::kind);
        if kind != Some(io::ErrorKind::BrokenPipe) {
            eprintln!("error: {error:#}");
        }
        ExitCode::from(2)
    })
}
