// The port's kernels. src/gpu.rs declares them for Rust.

#include "types.h"

// __global__ void scale(float *values, size_t count, float factor)
// {
//     const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
//     if (i < count)
//         values[i] *= factor;
// }
