// The kernel runs over the whole pool, of which only a part was filled: good data up to some
// index, and whatever the memory held beyond it.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../tree.h"

__global__ void densities(const Cell<float> *pool, float *out)
{
    Cell<float> cell = pool[threadIdx.x];
    out[threadIdx.x] = cell.mass / (cell.size * cell.size * cell.size);
}

int main()
{
    const int capacity = 16, used = 9;
    Cell<float> cells[used], *d_pool;
    float out[capacity], *d_out;
    for (int c = 0; c < used; c++) {
        Cell<float> cell = {{0, 0, 0}, 1, 0.5f, 0};
        cells[c] = cell;
    }
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_pool, capacity * sizeof(Cell<float>)));
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_out, sizeof out));
    CUDA_SAFE_CALL(cudaMemcpy(d_pool, cells, sizeof cells, cudaMemcpyHostToDevice));
    densities<<<1, capacity>>>(d_pool, d_out);
    CUDA_SAFE_CALL(cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost));
    for (int c = 0; c < capacity; c++)
        printf("cell %d: density %f\n", c, out[c]);
    return 0;
}
