// Pointers that move, start inside an array, are chosen, compared and cast.
#include "../arrays.h"

__device__ const int *largest(const int *from, const int *end)
{
    const int *best = from;
    while (++from < end)
        if (*from > *best)
            best = from;
    return best;
}

__global__ void walk(const int *in, int *out, const int *missing)
{
    const int *row = in + threadIdx.x * 8 - 1;
    int *own = &out[threadIdx.x * 4];
    *own++ = row[1] + row[2];
    *own++ = largest(row + 1, row + 9) - in;
    own[0] = missing ? *missing : ((const short *)(row + 1))[1];
    const int *chosen = threadIdx.x & 1 ? in : row + 3;
    own[1] = *chosen + (chosen == in);
}

__global__ void eitherMemory(float *data, int limit)
{
    __shared__ float cache[4];
    float spare[1] = {0};
    float *place = threadIdx.x < limit ? &cache[threadIdx.x] : threadIdx.x == limit ? spare : &data[threadIdx.x + 8];
    *place = data[threadIdx.x];
    data[threadIdx.x] = *place * 2 + spare[0];
}

__global__ void members(float3 *points, float *out)
{
    float3 own = points[threadIdx.x];
    float *axes = &own.x;
    axes[threadIdx.x % 3] = 9;
    out[threadIdx.x] = own.x + own.y * (&points[threadIdx.x].x)[2] + *(int *)&own.z % 7;
}

__global__ void farAndBack(int *data)
{
    int *at = data + 3755744309u % 3;
    at += (0u - 1) % 7;
    at[(0u - 2) % 3] = 9;
}

int main()
{
    walk<<<1, 4>>>(numbers<int>(32), numbers<int>(16), NULL);
    eitherMemory<<<1, 8>>>(numbers<float>(16), 4);
    members<<<1, 4>>>((float3 *)numbers<float>(12), numbers<float>(4));
    farAndBack<<<1, 1>>>(numbers<int>(12));
    return finished();
}
