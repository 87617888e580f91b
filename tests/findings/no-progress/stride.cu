// The stride of a loop that writes memory is zero.
#include "../twin.h"

__global__ void fill(int *out, int n, int stride)
{
    for (int i = threadIdx.x; i < n; i += stride) out[i] = i; //~ no-progress: can never end
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 400);
    fill<<<1, 32>>>(out, 100, mended ? 32 : 0);
}
