// A tile is filled again while other warps still read it.
#include "../twin.h"

__global__ void sum(int *out, int rounds, bool waits)
{
    __shared__ int tile[64];
    int total = 0;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        tile[threadIdx.x] = round + threadIdx.x; //~ the write
        __syncthreads();
        total += tile[(threadIdx.x + 32) % 64]; //~ race: another warp's write
        if (waits)
            __syncthreads();
    }
    out[threadIdx.x] = total;
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 256);
    sum<<<1, 64>>>(out, 3, mended);
}
