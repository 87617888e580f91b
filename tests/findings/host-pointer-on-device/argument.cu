// A thousand threads are given an array from malloc.
#include "../twin.h"

__global__ void add(float *to, const float *from)
{
    to[threadIdx.x] = from[threadIdx.x]; //~ host-pointer-on-device: heap
} //~ note: argument 2

void program(bool mended)
{
    float *host = (float *)calloc(1000, 4), *a, *b;
    cudaMalloc(&a, 4000);
    cudaMalloc(&b, 4000);
    cudaMemcpy(b, host, 4000, cudaMemcpyHostToDevice);
    add<<<1, 1000>>>(a, mended ? b : host); //~ launched here
}
