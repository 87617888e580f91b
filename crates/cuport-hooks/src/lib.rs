//! The two libraries that stand in front of a program's own, and forward its calls: the recorder and the window.
//!
//! `cuport-preload` builds one for each feature. They stay two files, because a program on a GPU needs the one
//! without the other. This crate has no Rust interface.

#[allow(unsafe_code)] // Asks the dynamic loader, and calls what it finds.
mod forward;
#[cfg(feature = "recorder")]
mod record;
#[cfg(feature = "window")]
mod window;
