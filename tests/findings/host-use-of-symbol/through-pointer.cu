// A helper fills a constant table through a pointer, of which nvcc does not warn.
#include "../twin.h"

__constant__ float weights[2000];
__device__ const int offset = 5;
texture<float> picture;
__global__ void weigh(float *x) { *x = weights[threadIdx.x] + offset; }

__attribute__((noinline)) void fill(float *table, int index)
{
    table[index] = offset; //~ host-use-of-symbol: `weights`
}

void program(bool mended)
{
    static float table[2000];
    picture.normalized = mended; // Host code may set a texture's attributes, and read a constant.
    fill(mended ? table : weights, 1999); //~ called
    cudaMemcpyToSymbol(weights, table, sizeof table);
}
