//! Builds the legacy program, its faults, the port's kernels and the bindings.

fn main() {
    cuport_build::Sample::new("legacy/dummy_array.cu")
        .bind("legacy/dummy.h", &["dummy", "row"])
        .kernels("kernels")
        .build();
}
