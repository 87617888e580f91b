// Shared memory is carved up with no rounding.
#include "../twin.h"

__global__ void carve(int flags)
{
    extern __shared__ char pool[];
    atomicExch((int *)(pool + flags), 1); //~ misaligned: 4 bytes
}

void program(bool mended)
{
    carve<<<1, 1, 64>>>(mended ? 8 : 5);
}
