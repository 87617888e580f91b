// The last steps of a sum, trusting a warp to run in lockstep. Without volatile the optimiser
// keeps the partial sums in registers, so the result is wrong and there is no error.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

__global__ void totalMass(const int *mass, int *total)
{
    __shared__ int sums[64];
    int t = threadIdx.x;
    sums[t] = mass[t];
    __syncthreads();
    if (t < 32) {
        sums[t] += sums[t + 32];
        sums[t] += sums[t + 16];
        sums[t] += sums[t + 8];
        sums[t] += sums[t + 4];
        sums[t] += sums[t + 2];
        sums[t] += sums[t + 1];
    }
    if (t == 0)
        *total = sums[0];
}

int main()
{
    int mass[64], total, *d_mass, *d_total;
    for (int i = 0; i < 64; i++)
        mass[i] = i;
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_mass, sizeof mass));
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_total, sizeof total));
    CUDA_SAFE_CALL(cudaMemcpy(d_mass, mass, sizeof mass, cudaMemcpyHostToDevice));
    totalMass<<<1, 64>>>(d_mass, d_total);
    CUDA_SAFE_CALL(cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost));
    printf("total: %d (2016 is right)\n", total);
    return 0;
}
