// Lanes overwrite what their neighbours have just read.
#include "../twin.h"

__global__ void rotate(int *out, bool waits)
{
    __shared__ volatile int ring[32];
    ring[threadIdx.x] = threadIdx.x;
    __syncthreads();
    int next = ring[(threadIdx.x + 1) % 32]; //~ the read
    if (waits)
        __syncwarp();
    out[threadIdx.x] = ring[threadIdx.x] = next; //~ warp-lockstep: `ring`
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 128);
    rotate<<<1, 32>>>(out, mended);
}
