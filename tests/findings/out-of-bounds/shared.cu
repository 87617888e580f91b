// One shared array overruns towards the next.
#include "../twin.h"

__global__ void shift(int *out, int by)
{
    __shared__ int first[32], second[32];
    second[threadIdx.x] = first[threadIdx.x] = threadIdx.x;
    __syncthreads();
    int value = first[threadIdx.x + by]; //~ out-of-bounds: the shared array `first`
    out[threadIdx.x] = value + second[31 - threadIdx.x];
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 128);
    shift<<<1, 32>>>(out, !mended);
}
