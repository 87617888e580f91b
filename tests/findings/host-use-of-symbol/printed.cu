// Host code prints a device variable in a namespace.
#include "../twin.h"

namespace tally {
__device__ int count;
}
__global__ void raise() { atomicAdd(&tally::count, 1); }

void program(bool mended)
{
    int count;
    raise<<<1, 32>>>();
    if (mended)
        cudaMemcpyFromSymbol(&count, tally::count, 4);
    else
        printf("%d\n", tally::count); //~ host-use-of-symbol: reads the device variable `count`
}
