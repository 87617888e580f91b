// Right ways for threads to share global memory. None may give a finding, and each must give its result.
#include <assert.h>
#include <cooperative_groups.h>

const int BLOCKS = 6, THREADS = 96, ALL = BLOCKS * THREADS;

__device__ int id() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Each kernel gets zeroed words, and leaves its result in the first.
__global__ void sameValue(int *w)
{
    w[1] = 7;
    __syncthreads();
    atomicAdd(w, ((volatile int *)w)[1]);
}

__global__ void barrier(int *w)
{
    w[1 + id()] = 1;
    __syncthreads();
    atomicAdd(w, w[1 + blockIdx.x * THREADS + (threadIdx.x + 40) % THREADS]);
}

__global__ void neighbouringBytes(int *w)
{
    ((char *)(w + 1))[threadIdx.x * BLOCKS + blockIdx.x] = 1;
    atomicAdd(w, 1);
}

__global__ void lastBlockSums(int *w)
{
    __shared__ bool isLast;
    w[2 + id()] = 1;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        isLast = atomicInc((unsigned *)w + 1, BLOCKS) == BLOCKS - 1;
    }
    __syncthreads();
    if (isLast && threadIdx.x == 50) {
        for (int i = 0; i < ALL; i++)
            w[0] += w[2 + i];
        w[1] = 0;
    }
}

template <bool storesToUnlock>
__global__ void lock(int *w)
{
    for (bool done = false; !done;)
        if (atomicCAS(w + 1, 0, 1) == 0) {
            __threadfence();
            w[0] += 1;
            __threadfence();
            if (storesToUnlock)
                *(volatile int *)(w + 1) = 0;
            else
                atomicExch(w + 1, 0);
            done = true;
        }
}

__global__ void ticketLock(int *w)
{
    volatile int *serving = w + 2;
    if (threadIdx.x % 32 == 0) {
        const int ticket = atomicAdd(w + 1, 1);
        while (*serving != ticket) {}
        __threadfence();
        w[0] += 1;
        __threadfence();
        *serving = ticket + 1;
    }
}

__global__ void compareAndSwapLoop(int *w)
{
    int old = *w, assumed;
    do {
        assumed = old;
        old = atomicCAS(w, assumed, assumed + 2);
    } while (old != assumed);
}

// The blocks run in the opposite order of their turns.
__global__ void chain(int *w)
{
    volatile int *ready = w + 1;
    if (threadIdx.x == 0 && blockIdx.x + 1 < BLOCKS)
        while (!ready[blockIdx.x + 1]) {}
    __syncthreads();
    if (threadIdx.x == 70)
        w[0] += 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        ready[blockIdx.x] = 1;
}

// Each thread's bits spill into no neighbour's word, so the atomics change nothing in any order.
__global__ void packBits(int *w)
{
    w[1 + id()] = 1;
    atomicOr(w + 1 + (id() + 50) % ALL, id() >> 20);
    atomicAdd(w, 1);
}

__global__ void queue(int *w)
{
    w[1 + atomicAdd(w, 1)] = id();
}

__global__ void wholeGrid(int *w)
{
    w[1 + id()] = 1;
    cooperative_groups::this_grid().sync();
    atomicAdd(w, w[ALL - id()]);
}

void check(void (*kernel)(int *), int expected)
{
    int *w, result;
    cudaMalloc(&w, 8 * ALL);
    cudaMemset(w, 0, 8 * ALL);
    void *arguments[] = {&w};
    cudaLaunchCooperativeKernel((void *)kernel, BLOCKS, THREADS, arguments);
    cudaMemcpy(&result, w, 4, cudaMemcpyDeviceToHost);
    assert(result == expected);
}

int main()
{
    check(sameValue, 7 * ALL);
    check(barrier, ALL);
    check(neighbouringBytes, ALL);
    check(lastBlockSums, ALL);
    check(lock<false>, ALL);
    check(lock<true>, ALL);
    check(ticketLock, ALL / 32);
    check(compareAndSwapLoop, 2 * ALL);
    check(chain, BLOCKS);
    check(packBits, ALL);
    check(queue, ALL);
    check(wholeGrid, ALL);
}
