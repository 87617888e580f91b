//! Finds or installs the CUDA toolkit, libclang and Rust's `core` for a GPU, and carries the
//! cutil-era headers.
//!
//! This crate is a part of cuport, and its interface is not stable.
#![forbid(unsafe_code)]

mod crates;
mod environment;
mod error;
mod gpu_core;
mod guard;
pub mod headers;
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
pub use gpu_core::{GPU_MODEL, GPU_TARGET, GpuCore};
pub use guard::Guard;
pub use libraries::Library;
pub use reports::check_reports;
pub use toolkit::{DEVICE_FLAGS, Toolkit, host_compiler, program};
pub use wheels::{Install, libclang, python};
