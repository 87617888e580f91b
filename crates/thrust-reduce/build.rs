//! Builds the legacy program, its faults, the port's kernels and the bindings.

fn main() {
    cuport_build::Sample::new("legacy/thrust_reduce.cu")
        .bind("legacy/run.h", &["Run"])
        .kernels("kernels")
        .kernels("numbers")
        .build();
}
