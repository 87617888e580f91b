//! The port of the library in `legacy`. Its C interface is in `program/boundary.rs`.

pub mod kernels;
pub mod program;

/// The structs of `kernels/types.h`.
#[allow(missing_docs, nonstandard_style, unsafe_code, clippy::all)]
#[allow(unpredictable_function_pointer_comparisons)]
pub mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}
