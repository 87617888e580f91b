//! Finds or installs the CUDA toolkit and libclang, and carries the cutil-era headers.
#![forbid(unsafe_code)]

mod environment;
mod error;
pub mod headers;
pub mod store;
mod toolkit;
mod wheels;

pub use environment::prepend;
pub use error::Error;
pub use toolkit::{DEVICE_FLAGS, Toolkit, host_compiler};
pub use wheels::{Install, libclang, python};
