// The size of dynamic shared memory is given in elements.
#include "../twin.h"

__global__ void fill()
{
    extern __shared__ float tile[];
    tile[threadIdx.x] = 1; //~ out-of-bounds: dynamic shared memory, which has 64 bytes
}

void program(bool mended)
{
    fill<<<1, 64, mended ? 256 : 64>>>();
}
