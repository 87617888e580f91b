//! Finds or installs the CUDA toolkit and libclang, and carries the cutil-era headers.
//!
//! This crate is a part of cuport, and its interface is not stable.
#![forbid(unsafe_code)]

mod environment;
mod error;
mod guard;
pub mod headers;
pub mod store;
mod toolkit;
mod wheels;

pub use environment::prepend;
pub use error::Error;
pub use guard::Guard;
pub use toolkit::{DEVICE_FLAGS, Toolkit, host_compiler};
pub use wheels::{Install, libclang, python};
