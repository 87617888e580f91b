// The two accesses lie a whole large grid apart, and the second is narrower than the first.
#include "../twin.h"

__global__ void step(int *cells, int *out, bool peeks)
{
    const int i = blockIdx.x * 32 + threadIdx.x;
    cells[i] += i + 1; //~ the write, by block (0,0,0), thread (5,0,0)
    if (peeks && i == 32 * gridDim.x - 1)
        *out = ((char *)cells)[21]; //~ race: another block's write
}

void program(bool mended)
{
    const int blocks = 100000;
    int *cells, *out;
    cudaMalloc(&cells, 128 * blocks);
    cudaMalloc(&out, 4);
    cudaMemset(cells, 0, 128 * blocks);
    step<<<blocks, 32>>>(cells, out, !mended);
}
