//! The build script of each crate whose sources `cuport` or `cuport-preload` carries: it tells them
//! where those are.

fn main() {
    // `include_dir!` tracks edits to the toolkit's headers, but not one that is added or removed.
    let watched = if std::path::Path::new("include").exists() { "include" } else { "build.rs" };
    println!("cargo::rerun-if-changed={watched}");
    println!("cargo::metadata=folder={}", env!("CARGO_MANIFEST_DIR"));
}
