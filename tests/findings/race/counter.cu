// Lanes raise one counter without an atomic.
#include "../twin.h"

__global__ void count(int *out, bool atomic)
{
    __shared__ int total;
    if (threadIdx.x == 0)
        total = 0;
    __syncthreads();
    if (atomic)
        atomicAdd(&total, 1);
    else
        total++; //~ race: another lane
    __syncthreads();
    *out = total;
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 4);
    count<<<1, 32>>>(out, mended);
}
