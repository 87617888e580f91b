// Builds the tree. src/cpu/tree.rs is its twin, and gives the reasons.

#include <cstdint>

#include "records.h"

using std::size_t;
using std::uint64_t;

constexpr unsigned SAMPLES = 256, LEVELS = 21;

__device__ unsigned thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Each thread of the block gives a value, and gets the one that has `rank` others before it.
__device__ double ranked(double value, unsigned rank)
{
    __shared__ double values[SAMPLES], found;
    values[threadIdx.x] = value;
    if (threadIdx.x == 0)
        found = 0;
    __syncthreads();
    unsigned before = 0;
    for (unsigned i = 0; i < SAMPLES; i++)
        before += values[i] < value || (values[i] == value && i < threadIdx.x);
    if (before == rank)
        found = value;
    __syncthreads();
    value = found;
    __syncthreads();
    return value;
}

// Writes the centre of the keys' cube, and half its edge.
template <class T>
__global__ void choose_cube(const Body<T> *bodies, size_t count, double *cube)
{
    const auto [x, y, z] = bodies[threadIdx.x * count / SAMPLES].position.template as<double>();
    const double centre[] = {ranked(x, SAMPLES / 2), ranked(y, SAMPLES / 2),
                             ranked(z, SAMPLES / 2)};
    const double distance =
        fmax(fabs(x - centre[0]), fmax(fabs(y - centre[1]), fabs(z - centre[2])));
    const double most = ranked(distance, SAMPLES * 9 / 10), all = ranked(distance, SAMPLES - 1);
    if (threadIdx.x < 4)
        cube[threadIdx.x] = threadIdx.x < 3 ? centre[threadIdx.x]
                                            : 32 * (most > 0  ? most
                                                    : all > 0 ? all
                                                              : 1);
}

template <class T>
__global__ void make_keys(const Body<T> *bodies, size_t count, const double *cube, uint64_t *keys,
                          unsigned *order, Tally *tally)
{
    const unsigned i = thread_index();
    if (i >= count)
        return;
    const auto [x, y, z] = bodies[i].position;
    const auto spread = [&](double value, int axis) {
        const double half = 1 << (LEVELS - 1);
        uint64_t bits = fmin(fmax((value - cube[axis]) / cube[3] * half + half, 0.0), 2 * half - 1);
        bits = (bits | bits << 32) & 0x1f00000000ffff,
        bits = (bits | bits << 16) & 0x1f0000ff0000ff;
        bits = (bits | bits << 8) & 0x100f00f00f00f00f,
        bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
        return ((bits | bits << 2) & 0x1249249249249249) << axis;
    };
    keys[i] = spread(x, 0) | spread(y, 1) | spread(z, 2);
    order[i] = i;
    if (!(isfinite(x) && isfinite(y) && isfinite(z)))
        tally->not_finite = 1;
}

template <class T>
__global__ void gather(const Body<T> *bodies, size_t count, const unsigned *order,
                       Source<T> *sources)
{
    if (const unsigned i = thread_index(); i < count)
        sources[i] = {bodies[order[i]].position, bodies[order[i]].mass};
}

// Splits the nodes of one level, and lists the groups among them. Children that find no room are
// only counted.
__global__ void split(Node *nodes, size_t room, unsigned begin, unsigned end, const uint64_t *keys,
                      unsigned leaf_size, unsigned group_size, unsigned *groups, Tally *tally)
{
    const unsigned index = begin + thread_index();
    if (index >= end)
        return;
    const auto [first, count, _, parent_count] = nodes[index];
    if (count <= group_size && parent_count > group_size)
        groups[atomicAdd(&tally->groups, 1)] = index;
    if (count <= leaf_size)
        return;
    unsigned left = count / 2;
    if (const uint64_t differing = keys[first] ^ keys[first + count - 1]) {
        const uint64_t bit = uint64_t{1} << (63 - __clzll(differing));
        left = 1;
        for (unsigned right = count - 1; left < right;) {
            const unsigned middle = (left + right) / 2;
            keys[first + middle] &bit ? right = middle : left = middle + 1;
        }
    }
    if (const unsigned children = atomicAdd(&tally->nodes, 2); children + 2 <= room) {
        nodes[index].children = children;
        nodes[children] = {first, left, 0, count};
        nodes[children + 1] = {first + left, count - left, 0, count};
    }
}

// Sums up `count` parts: the bodies of a leaf, or two children.
template <class T, class Part>
__device__ Moments<T> merged(unsigned count, Part part)
{
    Moments<T> whole = {{}, {}, {}, 0, 0, part(0).low, part(0).high};
    const vec3<T> origin = part(0).centre.position;
    for (unsigned i = 0; i < count; i++)
        whole.centre.mass += part(i).centre.mass;
    vec3<T> offset{};
    for (unsigned i = 0; i < count; i++) {
        const Moments<T> p = part(i);
        offset = offset + (p.centre.position - origin) *
                              (whole.centre.mass > 0 ? p.centre.mass / whole.centre.mass : 0);
        whole.low = {min(whole.low.x, p.low.x), min(whole.low.y, p.low.y),
                     min(whole.low.z, p.low.z)};
        whole.high = {max(whole.high.x, p.high.x), max(whole.high.y, p.high.y),
                      max(whole.high.z, p.high.z)};
    }
    const vec3<T> centre = whole.centre.position = origin + offset;
    for (unsigned i = 0; i < count; i++) {
        const Moments<T> p = part(i);
        const vec3<T> d = p.centre.position - centre, w = d * (3 * p.centre.mass);
        whole.squares = whole.squares + p.squares + vec3<T>{w.x * d.x, w.y * d.y, w.z * d.z};
        whole.products = whole.products + p.products + vec3<T>{w.x * d.y, w.x * d.z, w.y * d.z};
        whole.radius = max(whole.radius, sqrt(d.norm2()) + p.radius);
    }
    const vec3<T> below = centre - whole.low, above = whole.high - centre;
    const vec3<T> corner{max(below.x, above.x), max(below.y, above.y), max(below.z, above.z)};
    whole.radius = min(whole.radius, sqrt(corner.norm2()));
    return whole;
}

// Sums up the nodes of one level, whose children are done.
template <class T>
__global__ void sum_up(const Node *nodes, unsigned begin, unsigned end, const Source<T> *sources,
                       T theta, T total_mass, Moments<T> *moments)
{
    const unsigned index = begin + thread_index();
    if (index >= end)
        return;
    const Node node = nodes[index];
    const auto child = [&](unsigned i) { return moments[node.children + i]; };
    const auto body = [&](unsigned i) {
        const Source<T> source = sources[node.first + i];
        return Moments<T>{source, {}, {}, 0, 0, source.position, source.position};
    };
    Moments<T> whole = node.children ? merged<T>(2, child) : merged<T>(node.count, body);
    const T spread =
        sqrt((whole.squares.x + whole.squares.y + whole.squares.z) / (3 * whole.centre.mass));
    const T weight = exp2f(0.07f * log2f(whole.centre.mass / total_mass));
    const T reach =
        max(T(3.2) * sqrt(whole.radius * spread) * weight / theta, T(1.6) * whole.radius);
    whole.reach2 = reach * reach;
    moments[index] = whole;
}

#define INSTANTIATE(T)                                                                             \
    template __global__ void choose_cube(const Body<T> *, size_t, double *);                       \
    template __global__ void make_keys(const Body<T> *, size_t, const double *, uint64_t *,        \
                                       unsigned *, Tally *);                                       \
    template __global__ void gather(const Body<T> *, size_t, const unsigned *, Source<T> *);       \
    template __global__ void sum_up(const Node *, unsigned, unsigned, const Source<T> *, T, T,     \
                                    Moments<T> *);

INSTANTIATE(float)
INSTANTIATE(double)
