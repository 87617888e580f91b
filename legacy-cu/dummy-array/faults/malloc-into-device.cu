// cudaMalloc stores its result from the host, and dum_d->arr is on the device.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../dummy.h"

int main()
{
    dummy *dum_d;
    CUDA_SAFE_CALL(cudaMalloc((void **)&dum_d, sizeof(dummy)));
    CUDA_SAFE_CALL(cudaMalloc((void **)&dum_d->arr, 10 * sizeof(double)));
    return 0;
}
