#include "../twin.h"

__global__ void marks(char *record, int length, int spacing)
{
    for (int at = threadIdx.x * spacing; at < length;) {
        record[at] = '|'; //~ the negative index is used
        at += blockDim.x * spacing; //~ index-overflow: 32-bit index arithmetic overflows
    }
}

__global__ void corner(char *image, int width, int y)
{
    const int at = y * width + threadIdx.x; //~ index-overflow: 2500000000 becomes -1794967296
    image[at] = 1; //~ help: size_t
}

__global__ void pairs(char *cells, int first)
{
    const int at = (first + threadIdx.x) * 2; //~ index-overflow: 2400000000
    cells[at] = 1;
}

void program(bool)
{
    char *bytes;
    cudaMalloc(&bytes, 2600000000);
    marks<<<1, 96>>>(bytes, bug() == 0 ? 2100000000 : 2000000000, 1 << 20);
    corner<<<1, 1>>>(bytes, 50000, bug() == 1 ? 50000 : 40000);
    pairs<<<1, 1>>>(bytes, bug() == 2 ? 1200000000 : 1000000000);
}
