#include "shapes.h"

__global__ void scale(row *rows, size_t count, double factor)
{
    const size_t r = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    for (int i = 0; r < count && i < rows[r].n; i++)
        rows[r].arr[i] *= factor;
}
