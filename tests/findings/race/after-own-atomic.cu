// The last thread reads a total right after its own atomic, with no barrier after those of the others.
#include "../twin.h"

__global__ void sum(int *out, bool waits)
{
    __shared__ int total;
    if (threadIdx.x == 0)
        total = 0;
    __syncthreads();
    atomicAdd(&total, threadIdx.x + 1); //~ the atomic
    if (waits)
        __syncthreads();
    if (threadIdx.x == blockDim.x - 1)
        *out = total; //~ race: another warp's atomic
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 4);
    sum<<<1, 64>>>(out, mended);
}
