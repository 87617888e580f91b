// To pass dum_d->arr to cudaFree, the host has to read it, and it is on the device.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../dummy.h"

int main()
{
    dummy dum, *dum_d;
    CUDA_SAFE_CALL(cudaMalloc((void **)&dum.arr, 10 * sizeof(double)));
    CUDA_SAFE_CALL(cudaMalloc((void **)&dum_d, sizeof(dummy)));
    CUDA_SAFE_CALL(cudaMemcpy(dum_d, &dum, sizeof(dummy), cudaMemcpyHostToDevice));
    CUDA_SAFE_CALL(cudaFree(dum_d->arr));
    CUDA_SAFE_CALL(cudaFree(dum_d));
    return 0;
}
