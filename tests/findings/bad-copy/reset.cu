// A reset comes between allocating and copying.
#include "../twin.h"

void program(bool mended)
{
    int host = 1, *device;
    cudaMalloc(&device, 4); //~ allocated here
    if (!mended)
        cudaDeviceReset(); //~ freed here, by a reset of the device
    cudaMemcpy(device, &host, 4, cudaMemcpyHostToDevice); //~ bad-copy: a reset
}
