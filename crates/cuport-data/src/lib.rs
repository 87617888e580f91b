//! Records what a program brings back from the device, and compares two such recordings.
//!
//! A transfer is one copy of data from the device, and its origin is the place in the program that
//! makes it. A recording is a folder that holds a log of transfers for each process. It is kept
//! only until the run has been compared, and is read in chunks, so its size is limited by the disk
//! and not by memory.
//!
//! This crate is a part of cuport, and its interface is not stable.
#![forbid(unsafe_code)]

mod compare;
mod distance;
mod element;
mod entry_points;
mod file;
mod log;
mod noise;
mod outcome;
mod pairing;
mod recording;
mod settings;
mod signature;
mod stream;
mod summary;
#[cfg(test)]
mod tests;
mod tolerance;

pub use compare::{Criteria, Difference, Mismatch, Picture};
pub use element::{Element, Field, Number};
pub use entry_points::entry_points;
pub use file::FileData;
pub use log::{Event, Log, OriginId, Transfer};
pub use noise::{Budget, Deviations, Gauge, Noise, NoiseLimits, VARIATION_VARIABLE, Variation};
pub use outcome::{Compared, Evidence, Outcome};
pub use recording::Recording;
pub use settings::{Clock, FOLDER_VARIABLE, OTHER_DEVICE, Rules, Settings, TRANSFERS_VARIABLE};
pub use signature::{Argument, ArgumentForm, Code, Holder, Pointee, Signature};
pub use stream::Side;
pub use summary::Summary;
pub use tolerance::Tolerance;
