#include <initializer_list>

#include "shapes.h"

__device__ double total(const Tree<double> &tree)
{
    double sum = tree.tag + tree.value;
    for (unsigned i = 0; i < tree.count; i++)
        sum += total(tree.children[i]);
    return sum;
}

// Adds up what C++ sees of a scene, and then ruins its pointers, its counts and its bool.
extern "C" __global__ void survey(Scene *scene, double *sum)
{
    *sum = scene->lit + scene->corner.vector.w + total(*scene->tree);
    for (size_t i = 0; i < scene->count; i++) {
        const float4 vector = scene->items[i].vector;
        *sum += scene->flags[i] + scene->items[i].tag + vector.x + vector.w;
    }
    for (const row *r : {scene->pair, scene->pair + 1, scene->spare})
        for (int i = 0; r && i < r->n; i++)
            *sum += r->arr[i];
    *sum += scene->maybe ? 1000 : 0;
    scene->count = ~size_t{0}, scene->items = (Padded *)8, scene->spare = scene->pair;
    scene->tree->count = 1 << 30, scene->pair[0].n = -1;
    *(unsigned char *)&scene->lit *= 7;
}

__global__ void poke(row *rows, int index)
{
    rows[0].arr[index] = 1;
}

template <class T>
__global__ void twice(T *values, size_t count, bool negate)
{
    if (threadIdx.x < count)
        values[threadIdx.x] *= negate ? -2 : 2;
}

template __global__ void twice(long long *, size_t, bool);
template __global__ void twice(float *, size_t, bool);
