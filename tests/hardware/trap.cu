#include <stdio.h>

__global__ void trap()
{
    __trap();
}

int main()
{
    trap<<<1, 1>>>();
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
