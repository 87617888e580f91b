// Division at the edge, nvcc's own macros, special registers, the clock, and printing.
#include "../arrays.h"

__global__ void smallestByMinusOne(int smallest, int divisor, int *out)
{
    out[0] = smallest / divisor;
    out[1] = smallest % divisor;
    out[2] = 1 << (divisor + 41);
}

__global__ void whichCompiler(int *out)
{
#ifdef __clang__
    *out = 1;
#else
    *out = 2;
#endif
}

__global__ void registers(unsigned *out, long long *cycles)
{
    unsigned lane, before;
    long long start = clock64();
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm volatile("mov.u32 %0, %%lanemask_lt;" : "=r"(before));
    out[threadIdx.x] = lane + __popc(before & __ballot(lane % 3 == 0));
    cycles[threadIdx.x] = clock64() - start;
}

__global__ void talk(const float *in)
{
    assert(in[0] < 0);
    printf("thread %2d has {%+.2f} and %c%s, 100%%\n", threadIdx.x, in[threadIdx.x], 'a' + threadIdx.x, "!");
}

int main()
{
    smallestByMinusOne<<<1, 1>>>(INT_MIN, -1, numbers<int>(3));
    whichCompiler<<<1, 1>>>(numbers<int>(1));
    registers<<<1, 40>>>(numbers<unsigned>(40), numbers<long long>(40));
    talk<<<1, 2>>>(numbers<float>(2));
    cudaDeviceSynchronize();
    return finished();
}
