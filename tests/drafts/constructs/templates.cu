// The instances of a template are one generic function. Its warp runs in step through `volatile` memory.
#include "../arrays.h"

template <class T> __device__ T square(T x) { return x * x; }

template <class T, int threads> __global__ void sumOfSquares(const T *in, T *out)
{
    __shared__ T parts[threads];
    unsigned id = threadIdx.x;
    T sum = 0;
#pragma unroll
    for (int i = 0; i < 2; i++)
        sum += square(in[i * threads + id]);
    parts[id] = sum;
    __syncthreads();
    if (id < 32) {
        volatile T *part = parts;
        if (threads >= 128)
            part[id] += part[id + 64] + part[id + 96];
        for (int distance = 32; distance > 0; distance /= 2)
            part[id] += part[id + distance];
    }
    if (id == 0)
        *out = parts[0] / 2;
}

// Of the lanes that write one count, the last wins, and the others try again.
__global__ void counting(unsigned *out)
{
    __shared__ volatile unsigned counts[4];
    counts[threadIdx.x % 4] = 0;
    __syncthreads();
    for (int round = 0; round < 2; round++) {
        unsigned bin = (threadIdx.x * threadIdx.x + round) % 3, count;
        do
            counts[bin] = count = threadIdx.x << 16 | ((counts[bin] & 0xffff) + 1);
        while (counts[bin] != count);
    }
    __syncthreads();
    out[threadIdx.x] = counts[threadIdx.x % 4] & 0xffff;
}

int main()
{
    sumOfSquares<int, 64><<<1, 64>>>(numbers<int>(128), numbers<int>(1));
    sumOfSquares<float, 128><<<1, 128>>>(numbers<float>(256), numbers<float>(1));
    counting<<<1, 32>>>(numbers<unsigned>(32));
    return finished();
}
