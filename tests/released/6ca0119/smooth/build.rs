//! Builds the legacy program, the port's kernels and the bindings.

fn main() {
    cuport_build::Sample::new("legacy/smooth.cu")
        .flag("-Ilegacy")
        .bind("kernels/types.h", &["Window"])
        .kernels("kernels")
        .build();
}
