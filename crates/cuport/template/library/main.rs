//! The library's caller, linked with the port. Its `main` is the one that `build.rs` links in.

#![no_main]

use SAMPLE_CRATE as _;
