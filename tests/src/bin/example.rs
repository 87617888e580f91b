//! The example that opens the documentation of `cuport-device`.
#![allow(unsafe_code)]

use cuport_tests::bindings;

include!("../../../crates/cuport-device/example.rs");
