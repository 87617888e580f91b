//! The one reader of PTX, and the one lexer of C++. Only the translator reads C++ otherwise, through libclang.
//!
//! This crate is a part of cuport, and its interface is not stable.
#![forbid(unsafe_code)]

#[cfg(feature = "cpp")]
pub mod cpp;
pub mod ptx;
