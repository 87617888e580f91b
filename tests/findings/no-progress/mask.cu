// A shuffle names lanes that wait at a barrier.
#include "../twin.h"

__global__ void spread(int *out, unsigned mask)
{
    int value = threadIdx.x;
    if (threadIdx.x < 16)
        value = __shfl_sync(mask, value, 0); //~ no-progress: in their mask
    __syncthreads();
    out[threadIdx.x] = value;
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 128);
    spread<<<1, 32>>>(out, mended ? 0xffff : ~0u);
}
