//! The legacy program. Its `main` is the one in the `.cu` file, which `build.rs` links in.
#![no_main]
