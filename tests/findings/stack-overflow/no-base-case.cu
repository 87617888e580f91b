// An odd number steps over the base case.
#include "../twin.h"

__device__ int depth(int n)
{
    return n == 0 ? 0 : depth(n - 2) % 7 + n; //~ stack-overflow: 1024 bytes
}

__global__ void start(int *out, int n) { *out = depth(n); }

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 4);
    start<<<1, 1>>>(out, 9 + mended);
}
