// A stencil works in place, so a block reads what its neighbour has written.
#include "../twin.h"

__global__ void smooth(const float *from, float *to)
{
    const int i = blockIdx.x * 32 + threadIdx.x + 32;
    const float sum = from[i - 32] + from[i]; //~ race: another block's write
    to[i] = sum + 1;                          //~ the write, by block (0,0,0), thread (0,0,0)
}

void program(bool mended)
{
    float *cells;
    cudaMalloc(&cells, 1024);
    cudaMemset(cells, 0, 1024);
    smooth<<<2, 32>>>(cells, mended ? cells + 128 : cells);
}
