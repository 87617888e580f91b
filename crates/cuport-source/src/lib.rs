//! Reads a running program's own debug information, for the emulator and the recorder.
//!
//! This crate is a part of cuport, and its interface is not stable.
#![forbid(unsafe_code)]

mod entry;
mod executable;

pub use addr2line::gimli;
pub use entry::Entry;
pub use executable::{Call, Executable, Parameter, Variable};

/// The bytes of a section of the executable.
pub type Reader = gimli::EndianSlice<'static, gimli::LittleEndian>;
