//! Makes cargo notice a header that is added or removed; `include_dir!` tracks only edits.

fn main() {
    println!("cargo::rerun-if-changed=include");
}
