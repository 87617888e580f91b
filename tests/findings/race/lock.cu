// A lock is taken with no fence behind it.
#include "../twin.h"

__global__ void count(int *lock, volatile int *total, bool fences)
{
    while (atomicCAS(lock, 0, 1) != 0) {}
    if (fences)
        __threadfence();
    *total += 1; //~ race: another block's write
    __threadfence();
    atomicExch(lock, 0); //~ help: taking a lock orders nothing
}

void program(bool mended)
{
    int *words;
    cudaMalloc(&words, 16);
    cudaMemset(words, 0, 16);
    count<<<3, 1>>>(words, words + 1, mended);
}
