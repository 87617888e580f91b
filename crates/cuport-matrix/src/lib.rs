//! Runs legacy programs and their ports, and judges their output against insta snapshots.
//!
//! A sample is any workspace package with a `matrix.toml`. The public items are the commands,
//! as clap arguments.
#![forbid(unsafe_code)]

mod bundle;
mod command;
mod compare;
mod error;
mod fault;
mod judge;
mod lane;
mod plan;
mod process;
mod project;
mod results;
mod review;
mod run;
mod snapshot;
mod spec;
mod table;
#[cfg(test)]
mod tests;

pub use bundle::{Bundle, RunBundle};
pub use command::Matrix;
pub use error::Error;
pub use review::Review;
