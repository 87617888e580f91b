// A stencil has no guard on its left.
#include "../twin.h"

__device__ float slope(const float *at)
{
    return at[0] - at[-1]; //~ out-of-bounds: before the start
} //~ note: index -1

__global__ void slopes(const float *in, float *out, int first)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= first)
        out[i] = slope(in + i); //~ called here
}

void program(bool mended)
{
    float *in, *out;
    cudaMalloc(&out, 512);
    cudaMalloc(&in, 512); //~ allocated here
    cudaMemset(in, 0, 512);
    slopes<<<2, 64>>>(in, out, mended);
}
