// One link holds garbage. Launches are asynchronous, so it is the next copy that fails.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../tree.h"

__global__ void childMasses(const Cell<float> *cells, const int *child, float *out)
{
    out[threadIdx.x] = cells[child[threadIdx.x]].mass;
}

int main()
{
    int child[8] = {1, 2, 3, 4, 5, 0x3f800000, 7, 8}, *d_child;
    float masses[8], *d_masses;
    Cell<float> *d_cells;
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_cells, 9 * sizeof(Cell<float>)));
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_child, sizeof child));
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_masses, sizeof masses));
    CUDA_SAFE_CALL(cudaMemset(d_cells, 0, 9 * sizeof(Cell<float>)));
    CUDA_SAFE_CALL(cudaMemcpy(d_child, child, sizeof child, cudaMemcpyHostToDevice));
    childMasses<<<1, 8>>>(d_cells, d_child, d_masses);
    CUT_CHECK_ERROR("childMasses");
    CUDA_SAFE_CALL(cudaMemcpy(masses, d_masses, sizeof masses, cudaMemcpyDeviceToHost));
    return 0;
}
