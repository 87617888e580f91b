// The recursion ends, but needs more than the default stack.
#include "../twin.h"

__device__ __noinline__ int descend(int n, volatile int *above)
{
    volatile int own[32];
    own[n % 32] = *above + 1;
    return n == 0 ? own[0] : descend(n - 1, own + n % 32) ^ n; //~ stack-overflow: recursion
}

__global__ void start(int *out) { *out = descend(40, out); }

void program(bool mended)
{
    int *out;
    if (mended)
        cudaDeviceSetLimit(cudaLimitStackSize, 16384);
    cudaMalloc(&out, 4);
    cudaMemset(out, 0, 4);
    start<<<1, 1>>>(out);
}
