// As reported: the array is on the device, but the struct that points to it is not.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../dummy.h"

__global__ void fill(dummy *dum, int n)
{
    printf("test\n");
    for (int i = 0; i < n; i++)
        dum->arr[i] = 123.0;
}

int main()
{
    const int n = 10;
    dummy *dum = new dummy;
    CUDA_SAFE_CALL(cudaMalloc((void **)&dum->arr, n * sizeof(double)));
    fill<<<1, 1>>>(dum, n);
    CUDA_SAFE_CALL(cudaThreadSynchronize());
    return 1;
}
