// Only some threads fill their part of a tile.
#include "../twin.h"

__global__ void pairs(int *out, int n)
{
    __shared__ int tile[64];
    if (threadIdx.x < n)
        tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = tile[63 - threadIdx.x] + 1; //~ uninitialized-read: shared memory
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 256);
    pairs<<<1, 64>>>(out, mended ? 64 : 50);
}
