// As `no-barrier`, where what is read too early has never been written.
#include "../twin.h"

__global__ void reverse(int *out, bool waits)
{
    __shared__ int tile[128];
    tile[threadIdx.x] = threadIdx.x; //~ race: another warp's read
    if (waits)
        __syncthreads();
    out[threadIdx.x] = tile[127 - threadIdx.x]; //~ the read
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 512);
    reverse<<<2, 128>>>(out, mended);
}
