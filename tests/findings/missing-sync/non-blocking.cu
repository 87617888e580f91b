// A copy in the default stream does not wait for a non-blocking stream.
#include "../twin.h"

__global__ void squares(int *out) { out[threadIdx.x] = threadIdx.x * threadIdx.x + 1; }

void program(bool mended)
{
    int host[64], *device;
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, mended ? cudaStreamDefault : cudaStreamNonBlocking);
    cudaMalloc(&device, 256);
    squares<<<1, 64, 0, stream>>>(device);                 //~ the kernel was started
    cudaMemcpy(host, device, 256, cudaMemcpyDeviceToHost); //~ missing-sync: this copy reads
} //~ help: cudaStreamNonBlocking
