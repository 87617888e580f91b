// The direction is the wrong way round.
#include "../twin.h"

void program(bool mended)
{
    int host[4] = {0}, *device;
    cudaMalloc(&device, 16);
    cudaMemcpyKind kind = mended ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    cudaMemcpy(device, host, 16, kind); //~ bad-copy: contradict its direction
}
