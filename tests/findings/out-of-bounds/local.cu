// A local stack is too short.
#include "../twin.h"

__global__ void push(int *out, int top, int probe)
{
    int stack[16] = {0};
    *(stack + top) = 1; //~ out-of-bounds: local memory
    *out = stack[probe];
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 4);
    push<<<1, 1>>>(out, 16 - mended, 3);
}
