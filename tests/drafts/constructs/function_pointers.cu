// A function's address is a number, and a call through it is a `match`.
#include "../arrays.h"

typedef int (*Operation)(int, int);

__device__ int plus(int a, int b) { return a + b; }
__device__ int times(int a, int b) { return a * b; }
__device__ int fibonacci(int n, int unused) { return n < 2 ? n : fibonacci(n - 1, 0) + fibonacci(n - 2, 0); }

__device__ Operation operations[2] = {plus, times};

__global__ void apply(Operation given, int *data)
{
    Operation own = threadIdx.x < 2 ? operations[threadIdx.x] : fibonacci;
    data[threadIdx.x] = given(own(data[threadIdx.x], 3), 2);
}

int main()
{
    Operation all[2];
    cudaMemcpyFromSymbol(all, operations, sizeof all);
    apply<<<1, 3>>>(all[1], numbers<int>(3));
    return finished();
}
