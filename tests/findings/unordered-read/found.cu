// A search looks at a plain flag to end early.
#include "../twin.h"

template <class Flag>
__global__ void search(Flag *found)
{
    if (*found) //~ unordered-read: another block's write
        return;
    if (blockIdx.x == 1)
        *found = 1; //~ the write
}

void program(bool mended)
{
    int *words;
    cudaMalloc(&words, 16);
    cudaMemset(words, 0, 16);
    if (mended)
        search<volatile int><<<4, 1>>>(words);
    else
        search<<<4, 1>>>(words);
}
