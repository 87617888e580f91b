// A reset has freed everything.
#include "../twin.h"

__global__ void clear(int *value)
{
    *value = 0; //~ use-after-free: 4 bytes
}

void program(bool mended)
{
    int *value;
    cudaMalloc(&value, 4); //~ allocated here
    if (!mended)
        cudaDeviceReset(); //~ freed here, by a reset of the device
    clear<<<1, 1>>>(value);
}
