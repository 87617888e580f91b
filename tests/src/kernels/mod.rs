//! The Rust kernels that the kernel layer is tested with. A comment at the end of a line marks it
//! for a test.
#![allow(missing_docs)]
#![forbid(unsafe_code)]

pub mod assumptions;
pub mod failing;
pub mod fibers;
pub mod manual;
pub mod maths;
pub mod memory;
pub mod nested;
pub mod optimised;
pub mod pointers;
pub mod printing;
pub mod rows;
pub mod threads;
