// An array on the stack of a caller is shorter than what is sent from it.
#include "../twin.h"

__attribute__((noinline)) void send(int *device, const int *host, size_t size)
{
    cudaMemcpy(device, host, size, cudaMemcpyHostToDevice); //~ bad-copy: local variable `host` of 128 bytes
}

void program(bool mended)
{
    int *device;
    cudaMalloc(&device, 256);
    cudaMemset(device, 0, 256);
    int host[4][8] = {};
    send(device, host[0], mended ? 128 : 132);
}
