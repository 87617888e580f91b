//! Builds the legacy program, its faults, the port's kernels and the bindings.

fn main() {
    cuport_build::Sample::new("legacy/struct_copy.cu")
        .bind("legacy/point.h", &["Point", "InputStruct"])
        .kernels("kernels")
        .build();
}
