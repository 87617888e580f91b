//! Tells `cuport-build` where the sources are that it compiles for a GPU, and `cuport` where those
//! are that it carries.

use std::env::{self, VarError};

fn main() -> Result<(), VarError> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=folder={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::metadata=derive={}", env::var("DEP_CUPORT_DERIVE_FOLDER")?);
    Ok(())
}
