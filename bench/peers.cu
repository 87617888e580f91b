// The peers. Like the ports, each returns once its result is on the host.

#include <cub/device/device_reduce.cuh>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/system/omp/execution_policy.h>

// CUB has its scratch memory ready, and writes its result straight to pinned memory.
template <class Call>
static int with_cub(Call call)
{
    static void *scratch;
    static int *result;
    std::size_t bytes = 64 << 20;
    if (!scratch)
        cudaMalloc(&scratch, bytes), cudaMallocHost(&result, sizeof *result);
    return call(scratch, bytes, result) || cudaStreamSynchronize(0) ? -1 : *result;
}

extern "C" int cub_sum(const int *values, int count)
{
    return with_cub([&](void *scratch, std::size_t &bytes, int *result) {
        return cub::DeviceReduce::Sum(scratch, bytes, values, result, count);
    });
}

extern "C" int peer_by_key(int peer, const int *keys, const int *values, int count, int *run_keys,
                           int *run_values)
{
    const auto with_thrust = [&](auto policy) {
        return int(
            thrust::reduce_by_key(policy, keys, keys + count, values, run_keys, run_values).first -
            run_keys);
    };
    switch (peer) {
    case 0:
        return with_cub([&](void *scratch, std::size_t &bytes, int *result) {
            return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys, run_keys, values,
                                                  run_values, result, cuda::std::plus<int>(),
                                                  count);
        });
    case 1:
        return with_thrust(thrust::device);
    case 2:
        return with_thrust(thrust::host);
    default:
        return with_thrust(thrust::omp::par);
    }
}

extern "C" int host_sum(bool parallel, const int *values, int count)
{
    return parallel ? thrust::reduce(thrust::omp::par, values, values + count)
                    : thrust::reduce(thrust::host, values, values + count);
}

// Allocates, copies and patches the pointer, for each struct. `arrays` gets what has to be freed.
extern "C" void usual_deep_copy(const double *const *rows, int count, int length, double **structs,
                                double **arrays)
{
    for (int i = 0; i < count; i++) {
        cudaMalloc(arrays + i, length * sizeof(double));
        cudaMemcpy(arrays[i], rows[i], length * sizeof(double), cudaMemcpyHostToDevice);
        cudaMemcpy(structs + i, arrays + i, sizeof(double *), cudaMemcpyHostToDevice);
    }
    cudaDeviceSynchronize();
}

extern "C" void free_all(double **arrays, int count)
{
    for (int i = 0; i < count; i++)
        cudaFree(arrays[i]);
}
