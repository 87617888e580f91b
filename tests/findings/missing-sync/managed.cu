// Managed memory is read right after a launch.
#include "../twin.h"

__global__ void squares(int *out) { out[threadIdx.x] = threadIdx.x * threadIdx.x + 1; }

void program(bool mended)
{
    int *cells;
    cudaMallocManaged(&cells, 256);
    squares<<<1, 64>>>(cells); //~ the kernel was started
    if (mended)
        cudaDeviceSynchronize();
    printf("%d\n", cells[9]); //~ missing-sync: a kernel may still be writing
}
