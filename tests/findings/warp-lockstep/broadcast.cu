// One lane tells the others through a volatile pointer.
#include "../twin.h"

__global__ void tell(int *out, bool waits)
{
    extern __shared__ int pool[];
    volatile int *slot = pool + threadIdx.x / 32;
    if (threadIdx.x % 32 == 0)
        *slot = threadIdx.x; //~ the write
    if (waits)
        __syncwarp();
    out[threadIdx.x] = *slot; //~ warp-lockstep: dynamic shared memory
}

void program(bool mended)
{
    int *out;
    cudaMalloc(&out, 256);
    tell<<<1, 64, 8>>>(out, mended);
}
