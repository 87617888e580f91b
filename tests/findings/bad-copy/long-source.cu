// One byte too many is read back.
#include "../twin.h"

void program(bool mended)
{
    char host[64], *device;
    cudaMalloc(&device, 32); //~ allocated here
    cudaMemcpy(host, device + 8, 25 - mended, cudaMemcpyDeviceToHost); //~ bad-copy: 25 bytes at offset 8
}
