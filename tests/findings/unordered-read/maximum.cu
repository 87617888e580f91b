// A plain read saves an atomic.
#include "../twin.h"

__global__ void largest(int *best, bool tests)
{
    const int mine = blockIdx.x + 1;
    if (!tests || mine > *best) //~ unordered-read: another block's atomic update
        atomicMax(best, mine);  //~ the atomic update
}

void program(bool mended)
{
    int *words;
    cudaMalloc(&words, 16);
    cudaMemset(words, 0, 16);
    largest<<<4, 1>>>(words, !mended);
}
