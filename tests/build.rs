//! Builds the kernels and the bindings that the device layer is tested with.

fn main() {
    cuport_build::Sample::default()
        .bind("kernels/shapes.h", &["row", "Tree", "Scene", "Tiny"])
        .bind("kernels/twins.h", &["Mixed", "Octree", "Foreign", "Seen", "Holder", "float3"])
        .kernels("kernels")
        .build();
}
