// A result is published to another block with a fence that reaches only its own.
#include "../twin.h"

__global__ void pass(int *words, bool wide)
{
    if (blockIdx.x == 0) {
        words[1] = 7; //~ the write
        if (wide)
            __threadfence();
        else
            __threadfence_block();
        atomicExch(words, 1);
    } else {
        while (atomicAdd(words, 0) == 0) {}
        words[2] = words[1]; //~ race: another block's write
    } //~ help: `__threadfence_block()` orders nothing
}

void program(bool mended)
{
    int *words;
    cudaMalloc(&words, 16);
    cudaMemset(words, 0, 16);
    pass<<<2, 1>>>(words, mended);
}
