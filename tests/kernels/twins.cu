// Kernels that are only declared, with twins of their structs that are right or wrong.

#include "twins.h"

namespace physics {
struct Particle {
    float3 at;
    int id;
    double mass;
    char tag;
    Mode mode;
};
} // namespace physics

typedef struct {
    unsigned low : 4, high : 12;
    char pad[2];
    union {
        int whole;
        float real;
    } value;
} Flags;

union Word {
    unsigned bits;
    float real;
};

struct __align__(16) Quad {
    float x, y, z;
};

struct Chain {
    Chain *next;
    Quad *quads;
    float3 *points;
};

struct Mesh {
    float4 centre;
    const float4 *corners;
};

struct Image {
    Pair<float> pixels[100000];
    int width;
};

#define FIVE(N) N##0, N##1, N##2, N##3, N##4
#define TWENTY(N) FIVE(N##0), FIVE(N##1), FIVE(N##2), FIVE(N##3)
#define HUNDRED(N) TWENTY(N##0), TWENTY(N##1), TWENTY(N##2), TWENTY(N##3), TWENTY(N##4)

struct Wide {
    int HUNDRED(field_0), HUNDRED(field_1), HUNDRED(field_2), HUNDRED(field_3), HUNDRED(field_4);
};

class Secretive {
    Quad *quad;

public:
    __device__ float x() const { return quad->x; }
};

__global__ void particle(physics::Particle) {}
extern "C" __global__ void flags(const Flags *) {}
__global__ void word(Word *) {}
__global__ void quad(Quad *) {}
__global__ void image(Image *) {}
__global__ void wide(Wide *) {}
__global__ void mixed(Mixed *) {}
__global__ void seen(Seen *) {}

__global__ void chain(Chain *chain)
{
    chain->quads->x = chain->points->x;
}

__global__ void mesh(Mesh *mesh)
{
    mesh->centre = *mesh->corners;
}

__global__ void octree(Octree *node)
{
    node->weights->items[0] = node->base->id;
}

__global__ void holder(Holder *holder)
{
    holder->inner->count = 0;
}

__global__ void secretive(Secretive *secretive, float *x)
{
    *x = secretive->x();
}

template <class T>
__global__ void pair(Pair<T> *)
{
}

template __global__ void pair(Pair<float> *);
template __global__ void pair(Pair<double> *);

namespace {
struct Local {
    int count;
};

__global__ void local(Local *) {}
} // namespace

void *keeps_local = (void *)local;

// What the build adds to this file must not mind the macros that are common in old code.
#define N 4
#define T float
