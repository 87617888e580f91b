// Sums are taken as unsigned numbers, which wrap, so the order of the additions does not matter.

#include <cstdint>

#include "run.h"

constexpr unsigned ALL = 0xffffffff;
constexpr unsigned WARP = 32;

// Each warp works on a tile of its own, 32 items at a time.
struct Tile {
    std::size_t index, begin, end;
    unsigned lane;

    __device__ Tile(std::size_t count, std::size_t size)
        : index((std::size_t{blockIdx.x} * blockDim.x + threadIdx.x) / WARP), begin(index * size),
          end(min(begin + size, count)), lane(threadIdx.x % WARP)
    {
    }

    __device__ bool starts_run(const int *keys, std::size_t i) const
    {
        return i < end && (i == 0 || keys[i] != keys[i - 1]);
    }
};

extern "C" __global__ void sum(const int *values, std::size_t count, std::size_t size, int *total)
{
    const Tile tile(count, size);
    unsigned partial = 0;
    for (auto i = tile.begin + tile.lane; i < tile.end; i += WARP)
        partial += values[i];
    for (unsigned distance = WARP / 2; distance > 0; distance /= 2)
        partial += __shfl_down_sync(ALL, partial, distance);
    if (tile.lane == 0)
        atomicAdd(total, static_cast<int>(partial));
}

extern "C" __global__ void count_runs(const int *keys, std::size_t count, std::size_t size,
                                      std::size_t *runs_in_tile)
{
    const Tile tile(count, size);
    std::size_t runs = 0;
    for (auto i = tile.begin; i < tile.end; i += WARP)
        runs += __popc(__ballot_sync(ALL, tile.starts_run(keys, i + tile.lane)));
    if (tile.lane == 0 && tile.begin < count)
        runs_in_tile[tile.index] = runs;
}

// `runs` starts as zeros.
extern "C" __global__ void sum_runs(const int *keys, const int *values, std::size_t count,
                                    std::size_t size, const std::size_t *runs_before, Run *runs)
{
    const Tile tile(count, size);
    if (tile.begin >= count)
        return;
    std::size_t started = runs_before[tile.index];
    for (auto first = tile.begin; first < tile.end; first += WARP) {
        const auto i = first + tile.lane;
        const bool starts = tile.starts_run(keys, i);
        const unsigned heads = __ballot_sync(ALL, starts);
        const unsigned up_to_here = heads & (ALL >> (WARP - 1 - tile.lane));
        const unsigned head_lane = WARP - 1 - __clz(up_to_here | 1);

        unsigned partial = i < tile.end ? values[i] : 0;
        for (unsigned distance = 1; distance < WARP; distance *= 2) {
            const unsigned earlier = __shfl_up_sync(ALL, partial, distance);
            if (tile.lane >= head_lane + distance)
                partial += earlier;
        }

        Run *run = runs + (started + __popc(up_to_here) - 1);
        if (starts)
            run->key = keys[i];
        if (tile.lane == WARP - 1 || (heads >> tile.lane & 2))
            atomicAdd(&run->value, static_cast<int>(partial));
        started += __popc(heads);
    }
}

extern "C" __global__ void layouts(LayoutFacts *facts)
{
    Layouts::visit(*facts);
}
