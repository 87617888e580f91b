// The host passes its stand-in for a device array.
#include "../twin.h"

__device__ int table[4];

__global__ void clear(int *values)
{
    values[threadIdx.x] = 0; //~ host-pointer-on-device: static data
}

void program(bool mended)
{
    int *address = table;
    if (mended)
        cudaGetSymbolAddress((void **)&address, table);
    clear<<<1, 4>>>(address);
}
