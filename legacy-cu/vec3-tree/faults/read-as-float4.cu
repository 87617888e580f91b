// A float4 is loaded in one 16-byte access, and only every fourth vec3<float> is aligned for that.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../tree.h"

__global__ void widen(const vec3<float> *pos, float4 *out)
{
    out[threadIdx.x] = *(const float4 *)&pos[threadIdx.x];
}

int main()
{
    const int n = 8;
    vec3<float> *d_pos;
    float4 *d_out;
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_pos, (n + 1) * sizeof(vec3<float>)));
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_out, n * sizeof(float4)));
    CUDA_SAFE_CALL(cudaMemset(d_pos, 0, (n + 1) * sizeof(vec3<float>)));
    widen<<<1, n>>>(d_pos, d_out);
    CUDA_SAFE_CALL(cudaThreadSynchronize());
    return 0;
}
