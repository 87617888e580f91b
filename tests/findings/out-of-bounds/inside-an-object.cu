#include "../twin.h"

struct Tally {
    int bins[10], total, rest[1];
    __device__ void count(int bin) { bins[bin]++; } //~ out-of-bounds: index -1 is before the start of the member `bins`
};

__global__ void tally(Tally *tallies, int bin, int other, int far)
{
    tallies[1].count(other);
    tallies->bins[bin] += 1; //~ out-of-bounds: the member `bins`, which has 10 elements, or 40 bytes
    for (int *next = tallies->bins; next != &tallies->bins[far]; next++)
        tallies->rest[far] += *next;
}

__global__ void slope(int *out, int reach)
{
    __shared__ int tile[8][8];
    const int x = threadIdx.x, y = threadIdx.y;
    tile[0][8 * y + x] = x;
    __syncthreads();
    if (y < 7 && x + 1 < reach)
        out[8 * y + x] = tile[y][x + 1] - tile[y][x]; //~ out-of-bounds: index 8 is past the end of a row of `tile`
}

__global__ void nearest(float *out, int wanted)
{
    float gap[16], other[16];
    for (int j = 0; j < 16; j++)
        other[j] = out[j];
    for (int j = 0; j < wanted; j++)
        gap[j] = j; //~ out-of-bounds: the local array `gap`, which has 16 elements, or 64 bytes
    *out = gap[wanted / 2] + other[wanted / 3];
}

void program(bool)
{
    tally<<<1, 1>>>(zeros<Tally>(3), bug() == 1 ? 10 : 9, bug() == 0 ? -1 : 0, 10);
    slope<<<1, dim3(8, 8)>>>(zeros<int>(64), bug() == 2 ? 9 : 8);
    nearest<<<1, 1>>>(zeros<float>(16), bug() == 3 ? 20 : 16);
}
