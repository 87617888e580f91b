// A flag that another block waits for is set with a plain store.
#include "../twin.h"

template <class Flag>
__global__ void pass(Flag *flag, int *data)
{
    if (blockIdx.x == 0) {
        data[0] = 7;
        __threadfence();
        *flag = 1; //~ the write
    } else {
        while (*(volatile int *)flag == 0) {} //~ unordered-read: another block's write
        data[1] = *(volatile int *)data;
    }
}

void program(bool mended)
{
    int *words;
    cudaMalloc(&words, 16);
    cudaMemset(words, 0, 16);
    if (mended)
        pass<volatile int><<<2, 1>>>(words, words + 1);
    else
        pass<<<2, 1>>>(words, words + 1);
}
