// Some threads leave a loop with a barrier early, and meet the others at the next barrier.
#include "../twin.h"

__global__ void repeat(int *out, int extra)
{
    const int t = threadIdx.x;
    for (int round = 0; round < 1 + (t < 32 ? extra : 0); round++) {
        out[t] += round;
        __syncthreads(); //~ thread (0,0,0) waits
    }
    out[t] *= 3;
    __syncthreads(); //~ divergent-barrier: different
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 256);
    cudaMemset(out, 0, 256);
    repeat<<<1, 64>>>(out, mended ? 0 : 1);
}
