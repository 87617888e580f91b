// Two blocks add with an atomic that holds only within a block.
#include "../twin.h"

__global__ void count(int *words, bool wide)
{
    if (wide)
        atomicAdd(words, 1);
    else
        atomicAdd_block(words, 1); //~ race: another block's atomic update
} //~ help: `_block`

void program(bool mended)
{
    int *words;
    cudaMalloc(&words, 16);
    cudaMemset(words, 0, 16);
    count<<<2, 32>>>(words, mended);
}
