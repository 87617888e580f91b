#include <cstdint>

#include "point.h"

// Signed overflow is undefined in C++; the port's integers wrap.
__device__ int wrapping_add(int a, unsigned b)
{
    return static_cast<int>(static_cast<unsigned>(a) + b);
}

__global__ void transform_each(Point *points, std::size_t point_count, InputStruct *inputs,
                               std::size_t input_count)
{
    const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i >= point_count || i >= input_count)
        return;
    const Point p = points[i];
    const InputStruct in = inputs[i];
    const auto scale = static_cast<float>(in.scale);
    const auto step = static_cast<unsigned>(in.step);
    const int w = wrapping_add(p.w, 1);

    points[i] = {{fmaf(p.x.x, scale, in.shift.x), fmaf(p.x.y, scale, in.shift.y),
                  fmaf(p.x.z, scale, in.shift.z)},
                 {wrapping_add(p.y.x, step), wrapping_add(p.y.y, -step), p.y.z ^ in.step},
                 in.mirror ? -p.z : p.z + 1.0f,
                 w};
    inputs[i] = {!in.mirror, in.scale * 0.5, p.x, w};
}

__global__ void layouts(LayoutFacts *facts)
{
    Layouts::visit(*facts);
}
