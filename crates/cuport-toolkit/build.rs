//! Makes cargo rebuild the crate when a header is added or removed. `include_dir!` by itself
//! notices only edits to the headers that it has embedded.

fn main() {
    println!("cargo::rerun-if-changed=include");
}
