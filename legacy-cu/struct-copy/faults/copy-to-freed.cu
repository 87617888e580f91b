// The first pass frees the buffer that the second one copies to.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../point.h"

int main()
{
    InputStruct input = {1, 2.0, {0.5f, 0.25f, -1.0f}, 7};
    InputStruct *d_input;
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_input, sizeof(InputStruct)));
    for (input.step = 0; input.step < 2; input.step++) {
        CUDA_SAFE_CALL(cudaMemcpy(d_input, &input, sizeof(InputStruct), cudaMemcpyHostToDevice));
        CUDA_SAFE_CALL(cudaFree(d_input));
    }
    return 0;
}
