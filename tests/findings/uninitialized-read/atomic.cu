// A fill counts elements for bytes, and atomics add to the rest.
#include "../twin.h"

__global__ void count(int *bins)
{
    atomicAdd(&bins[threadIdx.x], 1); //~ uninitialized-read: atomic update
}

void program(bool mended)
{
    int *bins;
    cudaMalloc(&bins, 256);
    cudaMemset(bins, 0, mended ? 256 : 64);
    count<<<1, 64>>>(bins);
}
