// CUB's block and device algorithms, and cooperative groups.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <vector>

#include "digest.h"

namespace cg = cooperative_groups;

__global__ void sortAndScan(const int *in, int *out)
{
    typedef cub::BlockRadixSort<int, 128, 4> Sort;
    typedef cub::BlockScan<int, 128> Scan;
    __shared__ union {
        Sort::TempStorage sort;
        Scan::TempStorage scan;
    } storage;
    int items[4];
    cub::LoadDirectBlocked(threadIdx.x, in + 512 * blockIdx.x, items);
    Sort(storage.sort).Sort(items);
    __syncthreads();
    Scan(storage.scan).ExclusiveSum(items, items);
    cub::StoreDirectBlocked(threadIdx.x, out + 512 * blockIdx.x, items);
}

__global__ void groups(const int *in, int *out)
{
    int i = cg::this_grid().thread_rank();
    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(cg::this_thread_block());
    out[i] = cg::reduce(tile, in[i], cg::plus<int>());
    cg::coalesced_group alike = cg::labeled_partition(tile, in[i] % 3);
    out[i] += 1000 * alike.size() + alike.shfl(in[i], 0);
}

__global__ void rotate(int *values)
{
    cg::grid_group grid = cg::this_grid();
    int next = values[(grid.thread_rank() + 100) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = next;
}

#define TWICE(call, ...)                                                                           \
    do {                                                                                           \
        void *scratch = NULL;                                                                      \
        size_t bytes = 0;                                                                          \
        CUDA_SAFE_CALL(call(scratch, bytes, __VA_ARGS__));                                         \
        CUDA_SAFE_CALL(cudaMalloc(&scratch, bytes));                                               \
        CUDA_SAFE_CALL(call(scratch, bytes, __VA_ARGS__));                                         \
        CUDA_SAFE_CALL(cudaFree(scratch));                                                         \
    } while (0)

static void show(const char *name, const int *device, int n)
{
    std::vector<int> host(n);
    CUDA_SAFE_CALL(cudaMemcpy(host.data(), device, 4 * n, cudaMemcpyDeviceToHost));
    show(name, host);
}

int main()
{
    const int n = 512 * 20, offsets[] = {0, 0, 1, 700, n};
    static int host[n];
    int *in, *out, *counts, *runs, *bounds, found;
    Random random(1);
    for (int i = 0; i < n; i++)
        host[i] = i && random.below(3) ? host[i - 1] : random.below(200);
    for (int **array : {&in, &out, &counts, &runs, &bounds})
        CUDA_SAFE_CALL(cudaMalloc(array, sizeof host));
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemcpy(bounds, offsets, sizeof offsets, cudaMemcpyHostToDevice);

    sortAndScan<<<n / 512, 128>>>(in, out);
    show("block sort and scan", out, n);
    groups<<<n / 64, 64>>>(in, out);
    show("groups", out, n);
    void *arguments[] = {&out};
    CUDA_SAFE_CALL(cudaLaunchCooperativeKernel((void *)rotate, 4, 64, arguments));
    show("a cooperative grid", out, n);
    TWICE(cub::DeviceHistogram::HistogramEven, in, out, 51, 0, 200, n);
    show("histogram", out, 50);
    TWICE(cub::DeviceSegmentedReduce::Sum, in, out, 4, bounds, bounds + 1);
    show("segmented sum", out, 4);
    TWICE(cub::DeviceRunLengthEncode::Encode, in, out, counts, runs, n);
    cudaMemcpy(&found, runs, 4, cudaMemcpyDeviceToHost);
    show("run lengths", counts, found);
}
