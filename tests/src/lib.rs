//! Support for the tests of the workspace as a whole.

#[allow(missing_docs, non_camel_case_types)]
pub mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}
