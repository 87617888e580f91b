//! A safe layer on cudarc.

mod error;
mod gpu;

pub use cudarc;
pub use error::Error;
pub use gpu::Gpu;
