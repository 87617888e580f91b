//! Tells `cuport-build` where this crate's sources are, so that it can compile them for a GPU.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=folder={}", env!("CARGO_MANIFEST_DIR"));
}
