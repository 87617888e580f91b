// The struct is copied to the device, and its pointer still leads back to the host.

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
    dummy dum, *dum_d;
    dum.arr = new double[n];
    CUDA_SAFE_CALL(cudaMalloc((void **)&dum_d, sizeof(dummy)));
    CUDA_SAFE_CALL(cudaMemcpy(dum_d, &dum, sizeof(dummy), cudaMemcpyHostToDevice));
    fill<<<1, 1>>>(dum_d, n);
    CUDA_SAFE_CALL(cudaThreadSynchronize());
    return 0;
}
