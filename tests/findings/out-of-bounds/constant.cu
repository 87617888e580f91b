// One constant array overruns towards the next.
#include "../twin.h"

__constant__ int first[4] = {1, 2, 3, 4}, second[4] = {5};

__global__ void look(int *out)
{
    int value = first[threadIdx.x]; //~ out-of-bounds: the `__constant__` variable `first`
    out[threadIdx.x] = value + second[threadIdx.x % 4];
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 20);
    look<<<1, 5 - mended>>>(out);
}
