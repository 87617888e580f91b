//! Finds or installs the CUDA toolkit, a host compiler, libclang and the Rust for a GPU, and
//! carries the cutil-era headers.
//!
//! This crate is a part of cuport, and its interface is not stable.
#![forbid(unsafe_code)]

pub mod cargo;
mod crates;
mod environment;
mod error;
mod gpu_rust;
mod guard;
pub mod headers;
mod installers;
mod libraries;
pub mod packages;
mod reports;
pub mod sources;
pub mod store;
mod toolkit;
mod wheels;

pub use crates::sibling;
pub use environment::prepend;
pub use error::Error;
pub use gpu_rust::{GPU_TARGET, GpuRust};
pub use guard::Guard;
pub use libraries::Library;
pub use reports::check_reports;
pub use toolkit::host_compiler::{host_compilers, program};
pub use toolkit::{DEVICE_FLAGS, Toolkit};
pub use wheels::{Install, disassembler, libclang, python};

const RUST_VERSION: &str = "1.95.0";
