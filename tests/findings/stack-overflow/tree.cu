// A child link leads to its own parent.
#include "../twin.h"

__device__ int size(const int2 *tree, int at)
{
    return at < 0 ? 0 : size(tree, tree[at].x) + size(tree, tree[at].y) + 1; //~ stack-overflow: recursion
}

__global__ void start(int2 *tree) { tree->x = size(tree, 0); }

void program(bool mended)
{
    int2 host[] = {{1, -1}, {mended ? -1 : 0, -1}}, *tree;
    cudaMalloc(&tree, sizeof host);
    cudaMemcpy(tree, host, sizeof host, cudaMemcpyHostToDevice);
    start<<<1, 1>>>(tree);
}
