//! `include_dir!` notices an edit to a header, but not one that is added or removed. This does.

fn main() {
    println!("cargo::rerun-if-changed=include");
}
