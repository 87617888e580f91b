// One stream uses what another one produces.
#include "../twin.h"

__global__ void squares(int *out) { out[threadIdx.x] = threadIdx.x * threadIdx.x + 1; }
__global__ void twice(int *cells) { cells[threadIdx.x] *= 2; }

void program(bool mended)
{
    int *cells;
    cudaStream_t first, second;
    cudaEvent_t done;
    cudaStreamCreate(&first), cudaStreamCreate(&second), cudaEventCreate(&done);
    cudaMalloc(&cells, 256);
    squares<<<1, 64, 0, first>>>(cells); //~ the kernel was started
    cudaEventRecord(done, first);
    if (mended)
        cudaStreamWaitEvent(second, done, 0);
    twice<<<1, 64, 0, second>>>(cells); //~ missing-sync: in another stream
}
