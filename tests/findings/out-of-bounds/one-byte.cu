// One byte past an odd size, where a GPU has its next allocation.
#include "../twin.h"

__global__ void terminate(char *text, int length)
{
    text[length] = 0; //~ out-of-bounds: write of 1 byte at offset 511, past the end
}

void program(bool mended)
{
    char *text, *next;
    cudaMalloc(&text, 511 + mended); //~ allocated here
    cudaMalloc(&next, 512);
    terminate<<<1, 1>>>(text, 511);
}
