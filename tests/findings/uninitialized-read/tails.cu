#include <vector>

#include "../twin.h"

__global__ void squares(int *out) { out[threadIdx.x] = threadIdx.x * threadIdx.x; }

__global__ void copy(int *to, const int *from)
{
    to[threadIdx.x] = from[threadIdx.x]; //~ uninitialized-read: device memory that nothing has written
}

static int sum(const int *values, int count)
{
    int all = 0;
    for (int i = 0; i < count; i++)
        all += values[i]; //~ read here
    return all;
}

void program(bool)
{
    int here[35], *there;
    std::vector<int> longer(100);
    cudaMalloc(&there, sizeof here);
    squares<<<1, 32>>>(there);
    copy<<<1, bug() == 0 ? 35 : 32>>>(zeros<int>(35), there);
    cudaMemcpy(here, there, sizeof here, cudaMemcpyDeviceToHost); //~ uninitialized-read: 8 bytes that nothing has written
    here[32] = 0;
    printf("%d\n", sum(here, bug() == 1 ? 35 : 33) * 0);

    cudaMalloc(&there, 400);
    squares<<<1, 64>>>(there);
    cudaMemcpy(&longer[0], there, 400, cudaMemcpyDeviceToHost); //~ uninitialized-read: 144 bytes
    printf("%d\n", longer[bug() == 2 ? 99 : 63]);
}
