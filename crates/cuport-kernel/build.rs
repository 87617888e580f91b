//! Tells `cuport-build` where this crate's sources are, so that it can compile them for a GPU.

fn main() {
    // The folder is read at run time, and watched by its whole path. Cargo then runs this script
    // again when a project has been moved together with its target folder.
    let folder = std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
    println!("cargo::rerun-if-changed={folder}/build.rs");
    println!("cargo::metadata=folder={folder}");
}
