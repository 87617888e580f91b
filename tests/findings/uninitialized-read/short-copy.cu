// The copy is given a count of elements.
#include "../twin.h"

__global__ void twice(float *values)
{
    values[threadIdx.x] *= 2; //~ uninitialized-read: device memory
} //~ note: offset 16

void program(bool mended)
{
    float host[16] = {0}, *values;
    cudaMalloc(&values, sizeof host); //~ allocated here
    cudaMemcpy(values, host, mended ? sizeof host : 16, cudaMemcpyHostToDevice);
    twice<<<1, 16>>>(values);
}
