// A global array is shorter than what is copied into it.
#include "../twin.h"

static int results[32];

void program(bool mended)
{
    int *device;
    cudaMalloc(&device, 256);
    cudaMemset(device, 0, 256);
    cudaMemcpy(results, device, mended ? 128 : 256, cudaMemcpyDeviceToHost); //~ bad-copy: `results` of 128 bytes
}
