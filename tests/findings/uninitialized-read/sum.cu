// A sum starts from whatever is there.
#include "../twin.h"

__global__ void count(int *total)
{
    atomicAdd(total, 1); //~ uninitialized-read: device memory
}

void program(bool mended)
{
    int *total;
    cudaMalloc(&total, 4); //~ allocated here
    if (mended)
        cudaMemset(total, 0, 4);
    count<<<8, 128>>>(total);
}
