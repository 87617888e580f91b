// Pinned memory is filled from a file while a copy may still be sending it.
#include "../twin.h"

void program(bool mended)
{
    const size_t size = 1 << 20;
    char *host, *device;
    cudaMallocHost(&host, size);
    cudaMalloc(&device, size);
    FILE *file = fopen("/dev/zero", "rb");
    cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice); //~ the copy was started
    if (mended)
        cudaStreamSynchronize(0);
    if (fread(host, 1, size, file) != size) //~ missing-sync: writes memory that a copy may still be reading
        exit(1);
}
