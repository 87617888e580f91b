//! Executes PTX on the CPU, a warp at a time, checking every access.
//!
//! A `Module` is loaded into a `Memory`. A `Kernel` is decoded from the module once, and can then
//! be launched any number of times. Each fault is handed to the `Host` as data. Execution is
//! deterministic.
//!
//! PTX passes through three stages: `cuport-syntax` parses the text, `lower` decodes it into a `Program`,
//! and `run` executes that. A lane is one of the 32 threads of a warp.
//!
//! This crate is a part of cuport's emulator, and its interface is not stable.

mod affine;
mod backoff;
mod coverage;
mod fault;
mod footprint;
mod host;
mod jitter;
mod kernel;
mod lower;
mod memory;
mod module;
mod program;
mod races;
mod registers;
mod rounding;
mod run;
mod sequence;
mod unit;
mod vectors;

pub use cuport_syntax::ptx::SyntaxError;
pub use fault::{
    Access, Fault, Hazard, Location, Operation, Other, Part, PartKind, Problem, Region, Stall,
    Undefined,
};
pub use footprint::Footprint;
pub use host::{Argument, Host, Stop};
pub use jitter::Jitter;
pub use kernel::Kernel;
pub use memory::texture::{Channel, Edge, Image, Sampler};
pub use memory::{Allocation, AllocationKind, Bytes, Memory, Site};
pub use module::{Decoding, LoadError, Module, Source};
pub use run::{Cores, Launch};
