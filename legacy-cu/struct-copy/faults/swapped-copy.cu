// cudaMemcpy takes the destination first.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../point.h"

int main()
{
    InputStruct input = {1, 2.0, {0.5f, 0.25f, -1.0f}, 7};
    InputStruct *d_input;
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_input, sizeof(InputStruct)));
    CUDA_SAFE_CALL(cudaMemcpy(&input, d_input, sizeof(InputStruct), cudaMemcpyHostToDevice));
    return 0;
}
