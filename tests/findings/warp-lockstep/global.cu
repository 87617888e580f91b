// A warp shifts global memory in place.
#include "../twin.h"

__global__ void shift(int *cells, bool waits)
{
    const int next = cells[threadIdx.x + 1]; //~ the read
    if (waits)
        __syncwarp();
    cells[threadIdx.x] = next + 1; //~ warp-lockstep: global memory
}

void program(bool mended)
{
    int *cells;
    cudaMalloc(&cells, 256);
    cudaMemset(cells, 0, 256);
    shift<<<1, 32>>>(cells, mended);
}
