// The size is multiplied by that of an element twice.
#include "../twin.h"

void program(bool mended)
{
    int *device;
    cudaMalloc(&device, 40); //~ allocated here
    cudaMemset(device, 0, mended ? 40 : 160); //~ bad-copy: `cudaMemset` of 160 bytes
}
