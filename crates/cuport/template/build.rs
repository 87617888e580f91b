//! Builds the legacy program, the port's kernels and the bindings.

fn main() {
    cuport_build::Sample::STEPS
        .build();
}
