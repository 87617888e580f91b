#include "../twin.h"

__global__ void ring(float *out, int rounds)
{
    float taps[96], sum = 0;
#pragma unroll
    for (int i = 0; i < 96; i++)
        taps[i] = (threadIdx.x + i) % 7;
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < 96; i++)
            taps[i] = 0.5f * (taps[i] + taps[(i + 1) % 96]);
#pragma unroll
    for (int i = 0; i < 96; i++)
        sum += taps[i];
    out[threadIdx.x] = sum;
}

void program(bool mended)
{
    cudaFuncAttributes limits;
    cudaFuncGetAttributes(&limits, ring);
    ring<<<1, mended ? limits.maxThreadsPerBlock : 1024>>>(zeros<float>(1024), 3); //~ unchecked-error: the largest block that fits has 512 threads
}
