// The block that is to set the flag was not launched.
#include "../twin.h"

__device__ volatile int ready;

__global__ void wait()
{
    if (blockIdx.x == 3)
        ready = 1;
    while (!ready) {} //~ no-progress: no thread will make
}

void program(bool mended)
{
    wait<<<3 + mended, 64>>>();
}
