// The wrong one of a pair of pointers is freed.
#include "../twin.h"

void program(bool mended)
{
    void *host = malloc(64), *device;
    cudaMalloc(&device, 64);
    cudaFree(mended ? device : host); //~ invalid-free: the host's heap
}
