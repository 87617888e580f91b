//! Finds or installs the CUDA toolkit and libclang, and carries the cutil-era headers.
#![forbid(unsafe_code)]

mod error;
pub mod headers;
pub mod store;
mod toolkit;
mod wheels;

pub use error::Error;
pub use toolkit::{DEVICE_FLAGS, HOST_FLAGS, Toolkit, host_compiler};
pub use wheels::{Install, libclang, python};
