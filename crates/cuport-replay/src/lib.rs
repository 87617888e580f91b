//! Runs a port's kernel on the input of a launch of its original, and compares the memory
//! afterwards.
//!
//! `cuport replay` writes a [`Plan`] into a folder and starts the legacy program on the emulator.
//! The emulator hands each launch to a [`Replayer`], which keeps an [`Outcome`] in that folder.
//! Memory is copied for one launch at a time, so a long run needs no more memory than a short one.
//!
//! This crate is a part of cuport, and its interface is not stable.
#![forbid(unsafe_code)]

mod arguments;
mod compare;
mod derived;
mod files;
mod heap;
mod hints;
mod host;
mod judge;
mod original;
mod pairing;
mod port;
mod printing;
mod reach;
mod reference;
mod replayer;

pub use arguments::LaunchArgument;
pub use files::{LaunchCounts, Outcome, Plan, Unreached, Verdict};
pub use hints::Hint;
pub use original::Original;
pub use pairing::{Bound, pair};
pub use port::{Parameter, Passing, Port};
pub use reference::jitter;
pub use replayer::{Checkpoint, Replayer};
