// A raw pointer sends Thrust to its host back end.
#include "../twin.h"

#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

void program(bool mended)
{
    int host[100] = {0}, *device;
    cudaMalloc(&device, sizeof host); //~ allocated here
    cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
    int *first = mended ? host : device;
    printf("%d\n", thrust::reduce(first, first + 100)); //~ device-pointer-on-host: 400 bytes
}
