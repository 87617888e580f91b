// A thread's own atomic lies between the store that clears a counter and the other threads' atomics.
#include "../twin.h"

__global__ void count(int *out, bool waits)
{
    __shared__ int total;
    if (threadIdx.x == 0)
        total = 0; //~ the write
    if (waits)
        __syncthreads();
    atomicAdd(&total, threadIdx.x + 1); //~ race: shared array `total`
    __syncthreads();
    out[threadIdx.x] = total;
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 256);
    count<<<1, 64>>>(out, mended);
}
