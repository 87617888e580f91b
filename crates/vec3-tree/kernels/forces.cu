#include "tree.h"

// For each cell: the cell that follows its subtree, and its bodies if it is a leaf.
struct Link {
    unsigned skip, first, count;
};

template <class T>
__device__ void forces(Params<T> params, const Cell<T> *cells, const Link *links,
                       const vec3<T> *positions, const T *masses, vec3<T> *accelerations,
                       T *potentials)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= params.n)
        return;
    const vec3<T> position = positions[i];
    vec3<T> acceleration{};
    T potential = 0;
    const auto attract = [&](vec3<T> towards, T mass) {
        if (const T r2 = towards.norm2() + params.eps2; r2 > 0) {
            const T inverse = 1 / sqrt(r2);
            acceleration = acceleration + towards * (mass * inverse * inverse * inverse);
            potential -= mass * inverse;
        }
    };

    for (unsigned c = 0, end = links[0].skip; c < end;) {
        const Cell<T> cell = cells[c];
        const Link link = links[c];
        const vec3<T> towards = cell.com - position;
        if (cell.size < params.theta * (sqrt(towards.norm2()) - cell.offset)) {
            attract(towards, cell.mass);
            c = link.skip;
            continue;
        }
        for (unsigned j = link.first; j < link.first + link.count; j++)
            if (j != i)
                attract(positions[j] - position, masses[j]);
        c++;
    }
    accelerations[i] = acceleration;
    potentials[i] = potential;
}

#define FORCES(name, T)                                                                            \
    extern "C" __global__ void name(Params<T> params, const Cell<T> *cells, const Link *links,     \
                                    const vec3<T> *positions, const T *masses,                     \
                                    vec3<T> *accelerations, T *potentials)                         \
    {                                                                                              \
        forces(params, cells, links, positions, masses, accelerations, potentials);                \
    }

FORCES(forces_f32, float)
FORCES(forces_f64, double)

extern "C" __global__ void layouts(LayoutFacts *facts)
{
    Layouts::visit(*facts);
}
