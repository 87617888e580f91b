//! Stands between a program and OpenGL: it copies the buffers that CUDA shares with it, and counts frames.
//!
//! `cuport-preload` links this crate into a library that is preloaded in front of the emulator, or of the
//! real runtime where NVIDIA's driver does not draw the window. It uses only the public calls of both APIs.

#[allow(unsafe_code)] // Calls the C functions of other libraries.
mod foreign;
#[allow(unsafe_code, non_snake_case)] // Exports C functions.
mod frames;
#[allow(unsafe_code, non_snake_case)] // Exports C functions, which follow the program's pointers.
mod interop;
mod resource;

/// Names the number of frames after which the program is ended.
const FRAMES_VARIABLE: &str = "CUPORT_FRAMES";
/// Names the file for the last of them: its width and its height as `u32`, and then its RGB rows from the bottom up.
const PIXELS_VARIABLE: &str = "CUPORT_PIXELS";
