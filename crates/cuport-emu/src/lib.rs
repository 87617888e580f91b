//! The CUDA runtime and driver entry points, on top of `cuport-ptx`.
//!
//! `cuport-preload` links this crate into a shared library that replaces `libcudart`, `libcuda`,
//! cuBLAS, cuFFT and cuRAND. The crate has no Rust interface. It does nothing until its first call. All
//! work is done inside the call that asks for it, so a launch returns when its kernel has ended.

mod attributes;
mod buffers;
mod device;
mod error;
mod fatbin;
#[allow(unsafe_code)] // Here the emulator touches the program's own memory, and libc.
mod process;
mod progress;
mod registers;
#[allow(unsafe_code, non_snake_case)] // Only for exporting C symbols.
mod shims;
mod sites;
mod streams;
