// One thread clears a sum, which is zero already, while other blocks add to it.
#include "../twin.h"

__global__ void add(int *sum, bool clears)
{
    if (clears && blockIdx.x == 0 && threadIdx.x == 0)
        *sum = 0; //~ the write
    __syncthreads();
    atomicAdd(sum, 1); //~ race: atomic update of global memory races with another block's write
}

void program(bool mended)
{
    int *words;
    cudaMalloc(&words, 16);
    cudaMemset(words, 0, 16);
    add<<<2, 64>>>(words, !mended);
}
