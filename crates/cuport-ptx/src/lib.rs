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

mod coverage;
mod fault;
mod host;
mod jitter;
mod lower;
mod memory;
mod module;
mod nans;
mod program;
mod registers;
mod rounding;
mod run;
mod sequence;
mod sharing;
mod unit;
mod vectors;

pub use cuport_syntax::ptx::SyntaxError;
pub use fault::{
    Access, Fault, Hazard, Location, Operation, Other, Part, PartKind, Problem, Region, Stall,
    Undefined,
};
pub use host::{Argument, Host, Stop};
pub use jitter::Jitter;
pub use memory::texture::{Channel, Edge, Image, Sampler};
pub use memory::{Allocation, Bytes, Kind, Memory, Site};
pub use module::{Decoding, Kernel, LoadError, Module, Source};
pub use run::{Cores, Launch};
pub use sharing::Footprint;
