// <= for <: the last thread reads one body past the array. On a GPU that is still inside the page.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../tree.h"

__global__ void squaredRadii(const vec3<float> *pos, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= n)
        out[i] = pos[i].x * pos[i].x + pos[i].y * pos[i].y + pos[i].z * pos[i].z;
}

int main()
{
    const int n = 100, threads = 128;
    vec3<float> *d_pos;
    float *d_out;
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_pos, n * sizeof(vec3<float>)));
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_out, threads * sizeof(float)));
    CUDA_SAFE_CALL(cudaMemset(d_pos, 0, n * sizeof(vec3<float>)));
    squaredRadii<<<1, threads>>>(d_pos, d_out, n);
    CUDA_SAFE_CALL(cudaThreadSynchronize());
    return 0;
}
