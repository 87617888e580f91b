//! Parses PTX and executes it on the CPU, a warp at a time, checking every access.
//!
//! A [`Module`] is loaded into a [`Memory`]; a [`Kernel`] is decoded from it once and launched any
//! number of times. What goes wrong is handed to the [`Host`] as data. Execution is deterministic.
//!
//! This crate is a part of cuport's emulator, and its interface is not stable.

mod fault;
mod host;
mod lower;
mod memory;
mod module;
mod program;
mod registers;
mod rounding;
mod run;
mod sequence;
mod sharing;
mod syntax;
mod vectors;

pub use fault::{Access, Fault, Hazard, Location, Operation, Other, Problem, Region, Stall};
pub use host::{Argument, Host, Stop};
pub use memory::texture::{Channel, Edge, Image, Sampler};
pub use memory::{Allocation, Bytes, Kind, Memory, Site};
pub use module::{Kernel, LoadError, Module, Source};
pub use run::{Cores, Launch};
pub use sharing::Footprint;
pub use syntax::SyntaxError;
