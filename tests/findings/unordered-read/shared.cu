// A plain read of shared memory saves an atomic, and comes before any.
#include "../twin.h"

template <bool tests>
__global__ void largest(int *out)
{
    __shared__ int best;
    if (threadIdx.x == 0)
        best = 0;
    __syncthreads();
    if (!tests || (int)threadIdx.x > best) //~ unordered-read: this read of the shared array `best`
        atomicMax(&best, threadIdx.x);     //~ the atomic update
    __syncthreads();
    *out = best;
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 4);
    (mended ? largest<false> : largest<true>)<<<1, 64>>>(out);
}
