//! What cuport finds in a program: as data, as text, as a picture, and explained.
//!
//! This crate is a part of cuport, and its interface is not stable. The JSON that it writes is.
#![forbid(unsafe_code)]

mod codes;
mod explain;
mod finding;
pub mod journal;
mod kind;
mod lessons;
mod libraries;
pub mod map;
mod markup;
mod svg;
mod text;

pub use codes::{CODES, Code};
pub use explain::explain;
pub use finding::{Finding, Place, Related, Thread};
pub use kind::FindingKind;
pub use libraries::Origin;
pub use markup::Markup;

/// The exit status for a fault found in the program.
pub const FAULT: u8 = 86;
/// The exit status for something that the emulator does not support.
pub const UNSUPPORTED: u8 = 87;
