//! Runs legacy programs and their ports, and judges their output against insta snapshots.
//!
//! A sample is any workspace package with a `matrix.toml`. The public items are the commands,
//! as clap arguments.
//!
//! This crate is a part of cuport, and its interface is not stable.
#![forbid(unsafe_code)]

mod bundle;
mod bytes;
mod clocks;
mod command;
mod compare;
mod data;
mod downloads;
mod error;
mod execute;
mod failure;
mod fault;
mod filter;
mod first;
mod judge;
mod lane;
mod measure;
mod noise;
mod outputs;
mod plan;
mod process;
mod project;
mod report;
mod results;
mod review;
mod rounds;
mod run;
mod snapshot;
mod spec;
mod stage;
#[cfg(test)]
mod tests;
mod trials;

pub use bundle::{Bundle, RunBundle};
pub use command::Matrix;
pub use error::Error;
pub use first::{FirstCase, FirstRun};
pub use project::Profile;
pub use review::Review;
pub use run::usable_gpu;
pub use trials::{Subject, Trial};
