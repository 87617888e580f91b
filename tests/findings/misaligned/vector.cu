// Rows of an odd length are written in pairs.
#include "../twin.h"

__global__ void clear(float *rows, int width)
{
    *(float2 *)(rows + threadIdx.x * width) = make_float2(1, 2); //~ misaligned: write of 8 bytes
}

void program(bool mended)
{
    float *rows;
    cudaMalloc(&rows, 256);
    clear<<<1, 4>>>(rows, 3 + mended);
}
