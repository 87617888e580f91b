// Walks the tree. A warp takes a group of bodies that lie together, tests 32 nodes at a time
// against the group's bounds, and collects the far nodes and the near bodies. Whenever it has 32 of
// either, all of the group interact with them.

#include <cstddef>

#include "records.h"

constexpr unsigned ALL = 0xffffffff, WARP = 32, WARPS = 4;
// The lanes form SLICES rows, which share the sources out. A row holds the whole group, with up to
// MOST_EACH bodies in a lane, so that few lanes idle whatever the group's size.
constexpr unsigned SLICES = 4, ROW = WARP / SLICES, MOST_EACH = 8;
constexpr unsigned LEAF_SIZE = 16;
// No tree is deeper than 63 bits of key and 26 halvings of equal keys.
constexpr unsigned STACK = 512, DEEPEST = 90;
// Marks a near body that may be one of the group, or at the same place as one.
constexpr unsigned TOUCHES = 1u << 31;

template <class T>
struct alignas(16) Four {
    T x, y, z, w;
};

template <class T>
struct Lists {
    unsigned stack[STACK], far[2 * WARP], near[(LEAF_SIZE + 1) * WARP];
    Four<T> staged[3][WARP];
};

__device__ float inverse_root(float x)
{
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

__device__ double inverse_root(double x)
{
    return rsqrt(x);
}

template <class T>
struct Tree {
    const Node *nodes;
    const Moments<T> *moments;
    const Source<T> *sources;
    T eps2;

    // The i-th four numbers of a node's moments.
    __device__ Four<T> part(unsigned node, unsigned i) const
    {
        return reinterpret_cast<const Four<T> *>(moments + node)[i];
    }
    __device__ Four<T> body(unsigned i) const
    {
        return reinterpret_cast<const Four<T> *>(sources)[i];
    }
};

template <class T, unsigned EACH>
struct Targets {
    T x[EACH], y[EACH], z[EACH];
    Four<T> field[EACH];
    unsigned first;

    template <bool CAREFUL>
    __device__ void pull(const Four<T> *bodies, const unsigned *indices, T eps2)
    {
#pragma unroll 2
        for (unsigned k = 0; k < WARP; k += SLICES) {
            const Four<T> body = bodies[k];
#pragma unroll
            for (unsigned i = 0; i < EACH; i++) {
                const T dx = body.x - x[i], dy = body.y - y[i], dz = body.z - z[i];
                const T r2 = fma(dx, dx, fma(dy, dy, fma(dz, dz, eps2)));
                T inverse = inverse_root(r2);
                if (CAREFUL && (r2 == 0 || indices[k] == (first + i * ROW | TOUCHES)))
                    inverse = 0;
                const T depth = body.w * inverse, scale = depth * inverse * inverse;
                Four<T> &f = field[i];
                f = {fma(scale, dx, f.x), fma(scale, dy, f.y), fma(scale, dz, f.z), f.w - depth};
            }
        }
    }

    // The softened potential, expanded to second order about each node's centre of mass.
    __device__ void pull(const Four<T> *staged, T eps2)
    {
#pragma unroll 1
        for (unsigned k = 0; k < WARP; k += SLICES) {
            const Four<T> centre = staged[k];
            const auto [xx, yy, zz, xy] = staged[WARP + k];
            const auto [xz, yz, half_trace, sixth_trace] = staged[2 * WARP + k];
#pragma unroll
            for (unsigned i = 0; i < EACH; i++) {
                T ux = centre.x - x[i], uy = centre.y - y[i], uz = centre.z - z[i];
                const T inverse = inverse_root(fma(ux, ux, fma(uy, uy, fma(uz, uz, eps2))));
                ux *= inverse, uy *= inverse, uz *= inverse;
                const T qx = fma(xx, ux, fma(xy, uy, xz * uz));
                const T qy = fma(xy, ux, fma(yy, uy, yz * uz));
                const T qz = fma(xz, ux, fma(yz, uy, zz * uz));
                const T along = fma(qx, ux, fma(qy, uy, qz * uz));
                const T inverse2 = inverse * inverse, across = -inverse2 * inverse2;
                const T radial =
                    fma(fma(T(2.5), along, -half_trace), inverse2, centre.w) * inverse2;
                const T depth = fma(fma(T(0.5), along, -sixth_trace), inverse2, centre.w);
                Four<T> &f = field[i];
                f = {fma(radial, ux, fma(across, qx, f.x)), fma(radial, uy, fma(across, qy, f.y)),
                     fma(radial, uz, fma(across, qz, f.z)), fma(-depth, inverse, f.w)};
            }
        }
    }
};

// Appends the items of the lanes for which `wanted` holds.
__device__ void append(unsigned *list, unsigned &length, bool wanted, unsigned item)
{
    const unsigned lanes = __ballot_sync(ALL, wanted);
    if (wanted)
        list[length + __popc(lanes & ((1u << threadIdx.x % WARP) - 1))] = item;
    length += __popc(lanes);
}

template <class T, unsigned EACH>
__device__ void walk(Tree<T> tree, unsigned group, Lists<T> &lists, const unsigned *order,
                     Field<T> *fields)
{
    const unsigned lane = threadIdx.x % WARP, slice = lane / ROW;
    const unsigned begin = tree.nodes[group].first, end = begin + tree.nodes[group].count;
    const vec3<T> low = tree.moments[group].low, high = tree.moments[group].high;
    Targets<T, EACH> targets;
    targets.first = begin + lane % ROW;
#pragma unroll
    for (unsigned i = 0; i < EACH; i++) {
        const Four<T> body = tree.body(min(targets.first + i * ROW, end - 1));
        targets.x[i] = body.x, targets.y[i] = body.y, targets.z[i] = body.z, targets.field[i] = {};
    }

    // The stack holds the first of each pair of children. Node 1 is the root's empty twin.
    unsigned stacked = 1, far = 0, near = 0;
    if (lane == 0)
        lists.stack[0] = 0;
    while (stacked > 0) {
        // When it is nearly full, the walk goes depth first.
        const unsigned taken = min(stacked, stacked + WARP + DEEPEST < STACK ? WARP / 2 : 1);
        stacked -= taken;
        __syncwarp();
        const unsigned index = lane / 2 < taken ? lists.stack[stacked + lane / 2] + lane % 2 : 1;
        __syncwarp();
        const auto [first, count, children, _] =
            *reinterpret_cast<const uint4 *>(tree.nodes + index);
        const Four<T> centre = tree.part(index, 0);
        const T radius = tree.moments[index].radius, reach2 = tree.moments[index].reach2;
        const auto gap = [](T at, T low, T high) { return max(max(low - at, at - high), T(0)); };
        const T distance2 = vec3<T>{gap(centre.x, low.x, high.x), gap(centre.y, low.y, high.y),
                                    gap(centre.z, low.z, high.z)}
                                .norm2();
        // Bodies that are all at the group's own place are one mass, or without softening none.
        const bool coincides =
            radius == 0 && distance2 == 0 && (first >= end || first + count <= begin);
        const bool matters =
            centre.w > 0 && !(coincides && tree.eps2 == 0 && (high - low).norm2() == 0);
        const bool is_far = distance2 > reach2 || (coincides && tree.eps2 > 0);
        append(lists.far, far, matters && is_far, index);
        append(lists.stack, stacked, matters && !is_far && children, children);

        const unsigned bodies = matters && !is_far && !children ? count : 0;
        if (__any_sync(ALL, bodies)) {
            unsigned through = bodies;
            for (unsigned step = 1; step < WARP; step *= 2) {
                const unsigned before = __shfl_up_sync(ALL, through, step);
                through += lane >= step ? before : 0;
            }
            const unsigned marked = first | (distance2 <= T(1.01) * radius * radius ? TOUCHES : 0);
            for (unsigned i = 0; i < bodies; i++)
                lists.near[near + through - bodies + i] = marked + i;
            near += __shfl_sync(ALL, through, WARP - 1);
        }

        // The last batch is filled up with copies that have no mass.
        while (far >= (stacked ? WARP : 1)) {
            const unsigned batch = min(far, WARP);
            far -= batch;
            __syncwarp();
            const unsigned node = lists.far[far + min(lane, batch - 1)];
            Four<T> centre = tree.part(node, 0), a = tree.part(node, 1), b = tree.part(node, 2);
            if (lane >= batch)
                centre.w = 0, a = b = {};
            const T trace = a.x + a.y + a.z;
            lists.staged[0][lane] = centre, lists.staged[1][lane] = a,
            lists.staged[2][lane] = {b.x, b.y, trace / 2, trace * T(1.0 / 6)};
            __syncwarp();
            targets.pull(lists.staged[0] + slice, tree.eps2);
        }
        while (near >= (stacked ? WARP : 1)) {
            const unsigned batch = min(near, WARP);
            near -= batch;
            __syncwarp();
            const unsigned marked = lists.near[near + min(lane, batch - 1)];
            Four<T> body = tree.body(marked & ~TOUCHES);
            body.w = lane < batch ? body.w : 0;
            lists.staged[0][lane] = body;
            if (lane >= batch)
                lists.near[near + lane] = marked;
            __syncwarp();
            if (__any_sync(ALL, marked & TOUCHES))
                targets.template pull<true>(lists.staged[0] + slice, lists.near + near + slice,
                                            tree.eps2);
            else
                targets.template pull<false>(lists.staged[0] + slice, nullptr, tree.eps2);
        }
    }

#pragma unroll
    for (unsigned i = 0; i < EACH; i++) {
        Four<T> f = targets.field[i];
        for (unsigned step = ROW; step < WARP; step *= 2)
            f = {f.x + __shfl_xor_sync(ALL, f.x, step), f.y + __shfl_xor_sync(ALL, f.y, step),
                 f.z + __shfl_xor_sync(ALL, f.z, step), f.w + __shfl_xor_sync(ALL, f.w, step)};
        if (const unsigned body = targets.first + i * ROW; slice == 0 && body < end)
            reinterpret_cast<Four<T> *>(fields)[order[body]] = f;
    }
}

template <class T, unsigned EACH = 1>
__device__ void walk_with(unsigned each, Tree<T> tree, unsigned group, Lists<T> &lists,
                          const unsigned *order, Field<T> *fields)
{
    if (each == EACH)
        walk<T, EACH>(tree, group, lists, order, fields);
    else if constexpr (EACH < MOST_EACH)
        walk_with<T, EACH + 1>(each, tree, group, lists, order, fields);
}

// Warps take the next group as they become free. They go through the list once for each size, the
// largest first: the walks for all sizes together do not fit the instruction cache.
template <class T>
__global__ void __launch_bounds__(WARPS *WARP, sizeof(T) == 4 ? 4 : 2)
    forces(const Node *nodes, const Moments<T> *moments, const Source<T> *sources,
           const unsigned *groups, T eps2, const unsigned *order, Tally *tally, Field<T> *fields)
{
    __shared__ Lists<T> lists[WARPS];
    for (const unsigned count = tally->groups;;) {
        const unsigned next =
            __shfl_sync(ALL, threadIdx.x % WARP ? 0 : atomicAdd(&tally->next_group, 1), 0);
        if (next >= MOST_EACH * count)
            return;
        const unsigned group = groups[next % count], each = (nodes[group].count + ROW - 1) / ROW;
        if (each == MOST_EACH - next / count)
            walk_with<T>(each, {nodes, moments, sources, eps2}, group, lists[threadIdx.x / WARP],
                         order, fields);
    }
}

#define INSTANTIATE(T)                                                                             \
    template __global__ void forces(const Node *, const Moments<T> *, const Source<T> *,           \
                                    const unsigned *, T, const unsigned *, Tally *, Field<T> *);

INSTANTIATE(float)
INSTANTIATE(double)
