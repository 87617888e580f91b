// A struct that is passed by value points to the stack.
#include "../twin.h"

struct Span { int count; int *values; };

__global__ void clear(Span span)
{
    span.values[threadIdx.x] = 0; //~ host-pointer-on-device: stack
} //~ note: offset 8 of argument 1

void program(bool mended)
{
    int host[4];
    Span span = {4, host};
    if (mended)
        cudaMalloc(&span.values, sizeof host);
    clear<<<1, 4>>>(span);
}
