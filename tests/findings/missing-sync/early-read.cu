// Pinned memory is read while a copy may still be filling it.
#include "../twin.h"

__global__ void squares(int *out) { out[threadIdx.x] = threadIdx.x * threadIdx.x + 1; }

void program(bool mended)
{
    int *host, *device;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMallocHost(&host, 256); //~ allocated
    cudaMalloc(&device, 256);
    squares<<<1, 64, 0, stream>>>(device);
    cudaMemcpyAsync(host, device, 256, cudaMemcpyDeviceToHost, stream); //~ the copy was started
    if (mended)
        cudaStreamSynchronize(stream);
    printf("%d\n", host[9]); //~ missing-sync: host code reads memory that a copy may still be writing
}
