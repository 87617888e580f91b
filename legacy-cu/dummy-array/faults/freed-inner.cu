// The array is freed before the launch. A GPU keeps the page mapped while the struct lives in it,
// so the kernel prints the old values.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../dummy.h"

__global__ void show(dummy *dum, int n)
{
    for (int i = 0; i < n; i++)
        printf("dum->arr[%d] = %f\n", i, dum->arr[i]);
}

int main()
{
    const int n = 3;
    double values[n] = {1, 2, 3};
    dummy dum, *dum_d;
    CUDA_SAFE_CALL(cudaMalloc((void **)&dum_d, sizeof(dummy)));
    CUDA_SAFE_CALL(cudaMalloc((void **)&dum.arr, sizeof values));
    CUDA_SAFE_CALL(cudaMemcpy(dum.arr, values, sizeof values, cudaMemcpyHostToDevice));
    CUDA_SAFE_CALL(cudaMemcpy(dum_d, &dum, sizeof(dummy), cudaMemcpyHostToDevice));
    CUDA_SAFE_CALL(cudaFree(dum.arr));
    show<<<1, 1>>>(dum_d, n);
    CUDA_SAFE_CALL(cudaThreadSynchronize());
    return 0;
}
