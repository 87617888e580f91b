// One path keeps the lock.
#include "../twin.h"

__device__ int lock;

__global__ void take(int keeper)
{
    while (atomicCAS(&lock, 0, 1) != 0) {} //~ no-progress: no thread will make
    if (threadIdx.x != keeper)
        atomicExch(&lock, 0);
}

void program(bool mended)
{
    take<<<2, 40>>>(mended ? -1 : 5);
}
