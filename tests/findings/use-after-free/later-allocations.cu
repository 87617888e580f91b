// A GPU would have handed the memory out again.
#include "../twin.h"

__global__ void clear(int *values)
{
    values[threadIdx.x] = 0; //~ use-after-free: 128 bytes
} //~ note: argument 1

void program(bool mended)
{
    int *values;
    static int *others[1000];
    cudaMalloc(&values, 128); //~ allocated here
    if (!mended)
        cudaFree(values); //~ freed here
    for (int i = 0; i < 1000; i++)
        cudaMalloc(&others[i], 128);
    clear<<<1, 32>>>(values);
}
