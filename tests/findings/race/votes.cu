// The lanes of a warp add to global counters without an atomic.
#include "../twin.h"

__global__ void tally(int *votes, bool atomic)
{
    int *mine = &votes[threadIdx.x % 3];
    if (atomic)
        atomicAdd(mine, 1);
    else
        *mine += 1; //~ race: global memory
}

void program(bool mended)
{
    int *votes;
    cudaMalloc(&votes, 12); //~ allocated
    cudaMemset(votes, 0, 12);
    tally<<<1, 32>>>(votes, mended); //~ note: offset 0 of a device allocation of 12 bytes
}
