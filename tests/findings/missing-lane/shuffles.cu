#include "../twin.h"

__global__ void butterfly(int *sum)
{
    int own = threadIdx.x;
    for (int step = 16; step > 0; step /= 2)
        own += __shfl_xor_sync(~0u, own, step); //~ missing-lane: reads lane
    if (threadIdx.x % 32 == 0)
        atomicAdd(sum, own); //~ the value has its effect
}

// Half a warp is enough from a step of 8 on, since only the upper lanes then read what is not there.
__global__ void down(int *sum, int count, int step)
{
    if (threadIdx.x >= count)
        return;
    int own = threadIdx.x;
    for (; step > 0; step /= 2)
        own += __shfl_down(own, step); //~ missing-lane: reads lane 31
    if (threadIdx.x == 0)
        *sum = own;
}

__global__ void next(int *out, int guard)
{
    const int other = __shfl_down_sync(__activemask(), out[threadIdx.x], 1); //~ missing-lane: reads lane 20
    out[32 + threadIdx.x] = (threadIdx.x + 1 < guard ? other : 0) + other * (threadIdx.x < 5);
}

void program(bool)
{
    int *out = zeros<int>(64);
    butterfly<<<1, bug() == 0 ? 50 : 64>>>(out);
    down<<<1, 32>>>(out, 16, bug() == 1 ? 16 : 8);
    next<<<1, 20>>>(out, bug() == 2 ? 32 : 20);
}
