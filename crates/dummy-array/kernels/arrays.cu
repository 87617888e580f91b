#include <cstdint>

#include "dummy.h"

__device__ std::size_t thread_index()
{
    return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

extern "C" __global__ void fill(double *values, std::size_t count, double value)
{
    if (const auto i = thread_index(); i < count)
        values[i] = value;
}

extern "C" __global__ void fill_by_value(dummy dum, std::size_t count, double value)
{
    if (const auto i = thread_index(); i < count)
        dum.arr[i] = value;
}

extern "C" __global__ void add(dummy *dum, std::size_t count, double value)
{
    if (const auto i = thread_index(); i < count)
        dum->arr[i] += value;
}

extern "C" __global__ void accumulate(row *rows, std::size_t count)
{
    if (const auto r = thread_index(); r < count) {
        const auto [values, length] = rows[r];
        for (int i = 1; i < length; i++)
            values[i] += values[i - 1];
    }
}

extern "C" __global__ void layouts(LayoutFacts *facts)
{
    Layouts::visit(*facts);
}
