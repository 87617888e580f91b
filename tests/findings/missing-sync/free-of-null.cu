// Freeing a null pointer does nothing, so it does not wait for the copy.
#include "../twin.h"

void program(bool mended)
{
    int *host, *device;
    cudaMallocHost(&host, 256);
    cudaMalloc(&device, 256);
    cudaMemset(device, 1, 256);
    cudaMemcpyAsync(host, device, 256, cudaMemcpyDeviceToHost); //~ the copy was started
    cudaFree(mended ? device : 0);
    printf("%d\n", host[9]); //~ missing-sync: host code reads
}
