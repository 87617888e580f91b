// A list leads back into itself. The twin is merely slow.
#include "../twin.h"

__global__ void walk(const int *next, int *out)
{
    int steps = 0;
    for (int at = 0; at >= 0; at = next[at]) steps++; //~ no-progress: can never end
    *out = steps;
}

void program(bool mended)
{
    const int n = 2000000;
    int *host = new int[n], *next;
    for (int i = 0; i < n; i++)
        host[i] = i + 1;
    host[mended ? n - 1 : 100] = mended ? -1 : 7;
    cudaMalloc(&next, 4 * n);
    cudaMemcpy(next, host, 4 * n, cudaMemcpyHostToDevice);
    walk<<<1, 1>>>(next, next);
}
