#include "../twin.h"

__global__ void sums(const float *in, float *out, int count, bool starts)
{
    __shared__ float parts[32];
    float sum; //~ declared here
    if (starts)
        sum = 0;
    for (int i = 0; i < count; i++)
        sum += in[i]; //~ unset-variable: `sum` is used before it has been set
    parts[threadIdx.x] = sum; //~ the value has its effect
    __syncthreads();
    out[threadIdx.x] = parts[31 - threadIdx.x];
}

__global__ void search(const float *in, int *out, float limit)
{
    int i, best;
    for (i = 0; i < 32; i++)
        if (in[i] < limit)
            best = i;
    *out = best; //~ unset-variable: `best`
}

__global__ void force(const float *in, float4 *out, bool starts)
{
    float4 pull;
    pull.x = in[0];
    if (starts)
        pull.y = 0;
    pull.y += in[1]; //~ unset-variable: a part of `pull`
    *out = pull;
}

// The threads that have no value copy it, compute with it and pass it on, but nothing comes of that.
__global__ void spare(const float *in, float *out, int count)
{
    __shared__ float all[32];
    float own, first;
    if (threadIdx.x < count)
        own = in[threadIdx.x];
    if (threadIdx.x == 0)
        first = in[count];
    all[threadIdx.x] = own;
    first = __shfl_sync(~0u, first, 0);
    const float twice = 2 * own;
    __syncthreads();
    out[threadIdx.x] = threadIdx.x < count && twice >= 0 ? twice + all[0] : first;
}

void program(bool)
{
    float *in = zeros<float>(32), *out = zeros<float>(32);
    sums<<<1, 32>>>(in, out, 5, bug() != 0);
    search<<<1, 1>>>(in, (int *)out, bug() == 1 ? -1 : 1);
    force<<<1, 1>>>(in, (float4 *)out, bug() != 2);
    spare<<<1, 32>>>(in, out, 7);
}
