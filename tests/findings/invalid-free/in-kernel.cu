// A kernel frees what the host allocated.
#include "../twin.h"

__global__ void release(void *pointer)
{
    free(pointer); //~ invalid-free: a device allocation
}

void program(bool mended)
{
    void *device;
    cudaMalloc(&device, 64); //~ allocated here
    release<<<1, 1>>>(mended ? NULL : device);
}
