//! Intercepts a program's use of OpenGL: copies the buffers that it shares with CUDA, and counts
//! frames.
//!
//! This library is preloaded in front of the emulator, or in front of the real runtime where NVIDIA's driver does
//! not draw the window. It uses only the public calls of CUDA and OpenGL.

#[allow(unsafe_code)] // Calls the C functions of other libraries.
mod foreign;
#[allow(unsafe_code, non_snake_case)] // Exports C functions.
mod frames;
#[allow(unsafe_code, non_snake_case)] // Exports C functions, which follow the program's pointers.
mod interop;
mod resource;

/// The environment variable that holds the number of frames after which the program is ended.
const FRAMES_VARIABLE: &str = "CUPORT_FRAMES";
/// The environment variable that names the file for the last frame. The file holds the width and the
/// height as `u32`s, and then the RGB rows from the bottom up.
const PIXELS_VARIABLE: &str = "CUPORT_PIXELS";
