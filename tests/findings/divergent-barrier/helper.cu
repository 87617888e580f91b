// A function with a barrier in it is called from both branches.
#include "../twin.h"

__device__ int mirrored(int value)
{
    __shared__ int slot[64];
    slot[threadIdx.x] = value;
    __syncthreads(); //~ divergent-barrier: different
    return slot[63 - threadIdx.x];
}

__global__ void pick(int *out, int half)
{
    if (threadIdx.x < half)
        out[threadIdx.x] = mirrored(1); //~ thread (0,0,0) waits
    else
        atomicAdd(out + threadIdx.x, mirrored(out[threadIdx.x] * 7)); //~ called
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 256);
    cudaMemset(out, 0, 256);
    pick<<<1, 64>>>(out, mended ? 64 : 32);
}
