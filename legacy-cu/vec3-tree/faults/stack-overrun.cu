// Two bodies almost at one point make a tree far deeper than the traversal stack.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../tree.h"

#define BLOCK 64
#define MAX_DEPTH 16

__global__ void deepestParent(const int *child, int *out)
{
    __shared__ int stack[MAX_DEPTH][BLOCK];
    int depth = 0;
    for (int cell = child[0]; cell > 0; cell = child[cell])
        stack[depth++][threadIdx.x] = cell;
    out[threadIdx.x] = stack[depth / 2][threadIdx.x];
}

int main()
{
    const int cells = 1000;
    int child[cells], *d_child, *d_out;
    for (int c = 0; c < cells; c++)
        child[c] = (c + 1) % cells;
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_child, sizeof child));
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_out, BLOCK * sizeof(int)));
    CUDA_SAFE_CALL(cudaMemcpy(d_child, child, sizeof child, cudaMemcpyHostToDevice));
    deepestParent<<<1, BLOCK>>>(d_child, d_out);
    CUDA_SAFE_CALL(cudaThreadSynchronize());
    return 0;
}
