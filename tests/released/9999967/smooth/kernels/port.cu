#include "types.h"

__global__ void smooth(const float *in, size_t count, float *out, size_t room, Window w)
{
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    const auto at = [&](size_t k) { return k < count ? in[k] : 0.0f; };
    if (i < room)
        out[i] = w.side * (at(i - 1) + at(i + 1)) + w.middle * at(i);
}
