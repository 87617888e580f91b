// Threads that wait for each other, in every way that a GPU allows. Each wait has an end.

#include <vector>

#include "digest.h"

__device__ int lock, counter, arrived;
__device__ volatile int turn;

__global__ void contendedLock(int *out)
{
    while (atomicCAS(&lock, 0, 1) != 0) {
    }
    __threadfence();
    int seen = *(volatile int *)&counter;
    out[seen] = *(volatile int *)&counter = seen + 1;
    __threadfence();
    atomicExch(&lock, 0);
}

__global__ void sharedLock(int *out)
{
    __shared__ int held;
    __shared__ volatile int total;
    if (threadIdx.x == 0)
        held = total = 0;
    __syncthreads();
    for (bool done = false; !done;) {
        if ((done = atomicExch(&held, 1) == 0)) {
            __threadfence_block();
            total = total + threadIdx.x;
            __threadfence_block();
            atomicExch(&held, 0);
        }
    }
    __syncthreads();
    out[blockIdx.x] = total;
}

__global__ void barrierAcrossBlocks(int *out)
{
    for (int round = 1; round <= 3; round++) {
        if (threadIdx.x == 0) {
            out[round * gridDim.x + blockIdx.x] =
                ((volatile int *)out)[(round - 1) * gridDim.x + (blockIdx.x + 1) % gridDim.x] +
                blockIdx.x;
            __threadfence();
            atomicAdd(&arrived, 1);
            while (*(volatile int *)&arrived < round * gridDim.x) {
            }
        }
        __syncthreads();
    }
}

__global__ void lastGoesFirst(int *out)
{
    int place = gridDim.x * blockDim.x - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
    while (turn != place)
        __nanosleep(20);
    out[place] = blockIdx.x * 100 + threadIdx.x;
    __threadfence();
    turn = place + 1;
}

__global__ void divergeAndMeet(int *out)
{
    int steps = 0;
    for (int x = threadIdx.x + 1; x != 1; steps++)
        x = x & 1 ? 3 * x + 1 : x / 2;
    unsigned odd = __ballot_sync(~0u, steps & 1);
    if (steps & 1)
        steps += __shfl_sync(odd, steps, __ffs(odd) - 1);
    else
        steps -= __popc(__match_any_sync(~odd, steps / 10));
    if (threadIdx.x & 1)
        steps += __shfl_xor_sync(~0u, steps, 1);
    else
        steps -= __shfl_xor_sync(~0u, 2 * steps, 1);
    out[threadIdx.x] = steps + 1000 * __syncthreads_count(steps > 20);
}

__global__ void leaveEarly(int *out)
{
    __shared__ int tile[40];
    int t = threadIdx.y * blockDim.x + threadIdx.x;
    if (t >= 40)
        return;
    tile[t] = t * t;
    __syncthreads();
    out[t] = tile[39 - t];
}

__global__ void handOver(int *out)
{
    __shared__ int box[32];
    int lane = threadIdx.x % 32;
    for (int round = 0; round < 4; round++) {
        if (threadIdx.x < 32) {
            box[lane] = round * lane;
            asm volatile("bar.arrive 1, 64;" ::: "memory");
            asm volatile("bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            out[32 * round + lane] = box[31 - lane];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
}

static void run(const char *name, void (*kernel)(int *), dim3 grid, dim3 block)
{
    std::vector<int> host(512);
    int *out;
    CUDA_SAFE_CALL(cudaMalloc(&out, 2048));
    CUDA_SAFE_CALL(cudaMemset(out, 0, 2048));
    kernel<<<grid, block>>>(out);
    CUDA_SAFE_CALL(cudaMemcpy(host.data(), out, 2048, cudaMemcpyDeviceToHost));
    show(name, host);
}

int main()
{
    run("a lock that a warp contends for", contendedLock, 3, 70);
    run("a lock in shared memory", sharedLock, 2, 100);
    run("a barrier across blocks", barrierAcrossBlocks, 40, 64);
    run("the last thread goes first", lastGoesFirst, 3, 40);
    run("divergence", divergeAndMeet, 1, 96);
    run("threads that leave before a barrier", leaveEarly, 1, dim3(9, 11));
    run("named barriers", handOver, 1, 64);
}
