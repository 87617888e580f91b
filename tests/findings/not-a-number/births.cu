#include "../twin.h"

__global__ void push(const float *at, float *next, float least)
{
    const int own = blockIdx.x * 32 + threadIdx.x;
    float sum = at[own];
    for (int other = 0; other < 8; other++) {
        const float gap = at[own] - at[other], distance = fabsf(gap);
        const float unused = sqrtf(-1 - distance);
        sum += distance < -1 ? unused : 0;
        sum += gap / (distance + least); //~ not-a-number: makes the first NaN
    }
    next[own] = 0.5f * sum; //~ note: `div` was given 0.0 and 0.0
}

__global__ void roots(double *out, double shift)
{
    __shared__ double all[32];
    all[threadIdx.x] = sqrt(threadIdx.x + shift); //~ not-a-number: first NaN
    __syncthreads();
    out[threadIdx.x] = all[31 - threadIdx.x] + 1;
}

__global__ void pull(float *out, float softening)
{
    const float gap = out[1], inverse = rsqrtf(gap * gap + softening);
    atomicAdd(out, gap * inverse); //~ not-a-number: first NaN
}

void program(bool)
{
    float *at = zeros<float>(256), *next = zeros<float>(256), back[256], *managed;
    push<<<8, 32>>>(at, next, bug() == 0 ? 0 : 1);
    push<<<8, 32>>>(next, at, 1);
    cudaMemcpy(back, at, sizeof back, cudaMemcpyDeviceToHost);

    // The first NaNs stay on the device.
    roots<<<1, 32>>>(zeros<double>(32), -3);
    double *out = zeros<double>(32);
    roots<<<1, 32>>>(out, bug() == 1 ? -1 : 0);
    cudaMemcpy(back, out, 32 * sizeof(double), cudaMemcpyDeviceToHost);

    cudaMallocManaged(&managed, 8);
    managed[0] = managed[1] = 0;
    pull<<<1, 1>>>(managed, bug() == 2 ? 0 : 1);
}
