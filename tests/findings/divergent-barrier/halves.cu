// Each half of a block has a barrier of its own.
#include "../twin.h"

__global__ void swap(int *out, int half)
{
    __shared__ int slot[64];
    const int t = threadIdx.x;
    if (t < half) {
        slot[t] = t;
        __syncthreads(); //~ thread (0,0,0) waits
        out[t] = slot[t ^ 32];
    } else {
        slot[t] = t * out[t];
        __syncthreads(); //~ divergent-barrier: different
        out[t] = 3 * slot[t - 32];
    }
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 256);
    cudaMemset(out, 0, 256);
    swap<<<1, 64>>>(out, mended ? 64 : 32);
}
