// The last warp of a reduction.
#include "../twin.h"

__global__ void sum(int *out, bool waits)
{
    __shared__ volatile int sums[64];
    int t = threadIdx.x;
    sums[t] = t;
    __syncthreads();
    for (int step = 32; step > 0 && t < 32; step /= 2) {
        int total = sums[t] + sums[t + step]; //~ warp-lockstep: `sums`
        if (waits)
            __syncwarp();
        sums[t] = total; //~ the write
        if (waits)
            __syncwarp();
    }
    if (t == 0)
        *out = sums[0];
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 4);
    sum<<<4, 64>>>(out, mended);
}
