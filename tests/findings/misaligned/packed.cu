// Doubles follow three ints in one buffer.
#include "../twin.h"

__global__ void store(char *buffer, int offset)
{
    *(double *)(buffer + offset) = 1; //~ misaligned: 4 bytes past a multiple of 8
}

void program(bool mended)
{
    char *buffer;
    cudaMalloc(&buffer, 64); //~ allocated here
    store<<<1, 1>>>(buffer, mended ? 16 : 12);
}
