// A struct that holds pointers keeps its shape, with slices in it.
#include "../arrays.h"

// Rows follow each other at a distance of `stride`.
struct Matrix {
    int width; // in elements
    int stride;
    float *elements;

    __device__ float &at(int row, int column) { return elements[row * stride + column]; }
};

__device__ Matrix corner(Matrix whole, int skip)
{
    Matrix part = whole;
    part.width -= skip;
    part.elements += skip * whole.stride + skip;
    return part;
}

__global__ void copyCorner(Matrix from, Matrix to)
{
    Matrix part = corner(from, 1);
    if (threadIdx.x < part.width)
        to.at(threadIdx.y, threadIdx.x) = part.at(threadIdx.y, threadIdx.x);
}

__device__ void exchange(const int *&a, const int *&b) { const int *kept = a; a = b; b = kept; }

__global__ void pointerTable(const int *a, const int *b, int *out)
{
    const int *both[2] = {a, b + 1};
    exchange(both[0], a);
    out[threadIdx.x] = both[threadIdx.x & 1][threadIdx.x];
}

int main()
{
    Matrix from = {4, 4, numbers<float>(16)}, to = {3, 3, numbers<float>(9)};
    copyCorner<<<1, dim3(4, 3)>>>(from, to);
    pointerTable<<<1, 4>>>(numbers<int>(8), numbers<int>(8), numbers<int>(4));
    return finished();
}
