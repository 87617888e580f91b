#include <cstdint>

#include "dummy.h"

__device__ std::size_t thread_index()
{
    return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__global__ void fill_array(double *values, std::size_t count, double value)
{
    if (const auto i = thread_index(); i < count)
        values[i] = value;
}

__global__ void fill_dummy(dummy dum, std::size_t count, double value)
{
    if (const auto i = thread_index(); i < count)
        dum.arr[i] = value;
}

__global__ void add_to_dummy(dummy *dum, std::size_t count, double value)
{
    if (const auto i = thread_index(); i < count)
        dum->arr[i] += value;
}

__global__ void running_totals(row *rows, std::size_t count)
{
    if (const auto r = thread_index(); r < count) {
        const auto [values, length] = rows[r];
        for (int i = 1; i < length; i++)
            values[i] += values[i - 1];
    }
}

__global__ void layouts(LayoutFacts *facts)
{
    Layouts::visit(*facts);
}
