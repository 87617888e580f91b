#include <cstddef>

#include "records.h"
#include "tree.h"

template <class T>
__global__ void advance(Body<T> *bodies, std::size_t count, const Field<T> *fields,
                        std::size_t field_count, T kick, T drift)
{
    const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count && i < field_count) {
        Body<T> &body = bodies[i];
        body.velocity = body.velocity + fields[i].acceleration * kick;
        body.position = body.position + body.velocity * drift;
    }
}

template __global__ void advance(Body<float> *, std::size_t, const Field<float> *, std::size_t,
                                 float, float);
template __global__ void advance(Body<double> *, std::size_t, const Field<double> *, std::size_t,
                                 double, double);

__global__ void layouts(LayoutFacts *facts)
{
    Layouts::visit(*facts);
}
