// Room is made for the pointer, 8 bytes, and the struct of 32 is copied into it.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../point.h"

int main()
{
    InputStruct input = {1, 2.0, {0.5f, 0.25f, -1.0f}, 7};
    InputStruct *d_input;
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_input, sizeof(d_input)));
    CUDA_SAFE_CALL(cudaMemcpy(d_input, &input, sizeof(InputStruct), cudaMemcpyHostToDevice));
    return 0;
}
