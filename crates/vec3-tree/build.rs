//! Builds the legacy program, its faults, the port's kernels and the bindings.

fn main() {
    cuport_build::Sample::new("legacy/vec3_tree.cu")
        .bind("legacy/tree.h", &["vec3", "Cell", "Params"])
        .kernels("kernels")
        .kernels("records")
        .kernels("vector")
        .build();
}
