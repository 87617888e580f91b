// Nothing was allocated.
#include "../twin.h"

__global__ void count(int *total)
{
    atomicAdd(total, 1); //~ out-of-bounds: null pointer
}

void program(bool mended)
{
    int *total = NULL;
    if (mended && cudaMalloc(&total, 4) == cudaSuccess)
        cudaMemset(total, 0, 4);
    count<<<3, 50>>>(total);
}
