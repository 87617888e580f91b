// A run ends where the next key differs. The last thread looks for that key past the end, at the
// keys' base + 0x28: the load that a memory checker flagged inside Thrust under CUDA 7.0.

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>

#include "../run.h"

__global__ void sumRuns(const int *keys, const int *values, int n, Run *out, int *count)
{
    int i = threadIdx.x;
    int next = keys[i + 1];
    if ((next != keys[i]) | (i == n - 1)) {
        Run run = {keys[i], 0};
        for (int j = i; j >= 0 && keys[j] == run.key; j--)
            run.value += values[j];
        out[atomicAdd(count, 1)] = run;
    }
}

int main()
{
    const int n = 10;
    int *keys, *values, *count, runs;
    Run *out;
    CUDA_SAFE_CALL(cudaMalloc((void **)&keys, n * sizeof(int)));
    CUDA_SAFE_CALL(cudaMalloc((void **)&values, n * sizeof(int)));
    CUDA_SAFE_CALL(cudaMalloc((void **)&out, n * sizeof(Run)));
    CUDA_SAFE_CALL(cudaMalloc((void **)&count, sizeof(int)));
    CUDA_SAFE_CALL(cudaMemset(keys, 0, n * sizeof(int)));
    CUDA_SAFE_CALL(cudaMemset(values, 0, n * sizeof(int)));
    CUDA_SAFE_CALL(cudaMemset(count, 0, sizeof(int)));
    sumRuns<<<1, n>>>(keys, values, n, out, count);
    CUDA_SAFE_CALL(cudaMemcpy(&runs, count, sizeof(int), cudaMemcpyDeviceToHost));
    printf("runs: %d\n", runs);
    return 0;
}
