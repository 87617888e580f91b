// `malloc` is given a count of elements for bytes.
#include "../twin.h"

void program(bool mended)
{
    int *device;
    cudaMalloc(&device, 256);
    cudaMemset(device, 0, 256);
    char *host = (char *)malloc(mended ? 264 : 64);
    cudaMemcpy(host + 8, device, 256, cudaMemcpyDeviceToHost); //~ bad-copy: at offset 8 does not fit its destination, a block on the host's heap of 64 bytes
}
