// Unwritten shared memory is copied to another array, and used from there.
#include "../twin.h"

__global__ void turn(int *out, int filled)
{
    __shared__ int first[32], second[32];
    if (threadIdx.x < filled)
        first[threadIdx.x] = threadIdx.x;
    __syncthreads();
    second[threadIdx.x] = first[31 - threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = 2 * second[threadIdx.x ^ 1]; //~ uninitialized-read: shared memory
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 128);
    turn<<<1, 32>>>(out, mended ? 32 : 16);
}
