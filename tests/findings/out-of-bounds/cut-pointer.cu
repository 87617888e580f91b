// A device pointer is kept in 32 bits.
#include "../twin.h"

__global__ void mark(int *cells)
{
    cells[threadIdx.x] = 1; //~ out-of-bounds: cut to 32 bits
}

void program(bool mended)
{
    int *cells;
    cudaMalloc(&cells, 128); //~ allocated
    const unsigned handle = (unsigned)(size_t)cells;
    mark<<<1, 32>>>(mended ? cells : (int *)(size_t)handle);
}
