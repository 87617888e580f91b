//! The pure Rust back end.
#![forbid(unsafe_code)]

use std::io::Write;

pub(crate) fn run(_arguments: &[String], _out: &mut dyn Write) -> anyhow::Result<()> {
    anyhow::bail!("the port is not written yet; fill in src/cpu.rs")
}
