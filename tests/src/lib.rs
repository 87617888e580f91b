//! Support for the tests of the workspace as a whole.

pub mod kernels;

#[allow(
    missing_docs,
    nonstandard_style,
    unpredictable_function_pointer_comparisons,
    unsafe_code,
    clippy::all,
    clippy::undocumented_unsafe_blocks
)]
pub mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}
