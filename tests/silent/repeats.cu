// Stores that change nothing, and flags that are polled. None may give a finding, and each must give its result.
#include <assert.h>

const int BLOCKS = 4, THREADS = 128, ALL = BLOCKS * THREADS;

__device__ int id() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Each kernel gets zeroed words, and leaves its result in the first.
__global__ void sameValueShared(int *w)
{
    __shared__ volatile int step;
    __shared__ int stage[THREADS];
    step = blockIdx.x + 1;
    stage[threadIdx.x] = step;
    __syncthreads();
    atomicAdd(w, stage[THREADS - 1 - threadIdx.x]);
}

__global__ void sameValueGlobal(int *w)
{
    volatile int *step = w + 1;
    *step = 3;
    atomicAdd(w, *step);
}

// The first warp copies its row onto itself, and most of the row is never written.
__global__ void copyOntoItself(int *w)
{
    __shared__ int table[THREADS];
    if (threadIdx.x < 4)
        table[threadIdx.x] = 2;
    __syncthreads();
    table[threadIdx.x] = table[threadIdx.x % 32];
    __syncthreads();
    atomicAdd(w, table[threadIdx.x / 32 * 32 + threadIdx.x % 4]);
}

// Each block raises its flag, and the first lowers them when it has seen all. The polls pass the cache by.
__global__ void raisedAndLowered(int *w)
{
    const bool watches = blockIdx.x == 0 && threadIdx.x > 0 && threadIdx.x < BLOCKS;
    int *flag = w + 1 + (blockIdx.x == 0 ? threadIdx.x : blockIdx.x);
    while (watches && __ldcg(flag) == 0)
        __threadfence();
    __syncthreads();
    if (watches)
        *(volatile int *)flag = 0;
    if (blockIdx.x > 0 && threadIdx.x == 0) {
        *(volatile int *)flag = 1;
        while (__ldcg(flag) == 1)
            __threadfence();
    }
    atomicAdd(w, 1);
}

// Each word is its own flag. A thread polls one node after another, and sets their children.
__global__ void downATree(int *w)
{
    volatile int *depth = w;
    for (int node = id() + 1; node < 2 * ALL;) {
        const int own = node == 1 ? 1 : depth[node];
        if (own > 0) {
            if (node < ALL)
                depth[2 * node] = own + 1, depth[2 * node + 1] = own + 1;
            atomicMax(w, own);
            node += ALL;
        }
    }
}

void check(void (*kernel)(int *), int expected)
{
    int *w, result;
    cudaMalloc(&w, 8 * ALL);
    cudaMemset(w, 0, 8 * ALL);
    kernel<<<BLOCKS, THREADS>>>(w);
    cudaMemcpy(&result, w, 4, cudaMemcpyDeviceToHost);
    assert(result == expected);
}

int main()
{
    check(sameValueShared, 10 * THREADS);
    check(sameValueGlobal, 3 * ALL);
    check(copyOntoItself, 2 * ALL);
    check(raisedAndLowered, ALL);
    check(downATree, 10);
}
