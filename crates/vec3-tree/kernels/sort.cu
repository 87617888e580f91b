// One pass of a stable radix sort, on 8 bits. A warp takes a tile of 2048 keys.

#include <cstdint>

using std::uint64_t;

constexpr unsigned ALL = 0xffffffff, WARP = 32, WARPS = 8, DIGITS = 256, TILE = 2048, BATCH = 8;

struct Tile {
    unsigned warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    unsigned index = blockIdx.x * WARPS + warp, total = gridDim.x * WARPS;
};

__device__ unsigned inclusive_sum(unsigned value)
{
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        const unsigned before = __shfl_up_sync(ALL, value, distance);
        value += threadIdx.x % WARP >= distance ? before : 0;
    }
    return value;
}

// counts[digit][tile] becomes the number of keys with that digit in that tile.
__global__ void count_digits(const uint64_t *keys, std::size_t count, unsigned shift,
                             unsigned *counts)
{
    __shared__ unsigned seen[WARPS][DIGITS];
    const Tile tile;
    for (unsigned digit = tile.lane; digit < DIGITS; digit += WARP)
        seen[tile.warp][digit] = 0;
    __syncwarp();
    const unsigned end = min(unsigned(count), (tile.index + 1) * TILE);
#pragma unroll 8
    for (unsigned i = tile.index * TILE + tile.lane; i < end; i += WARP)
        atomicAdd(&seen[tile.warp][keys[i] >> shift & (DIGITS - 1)], 1);
    __syncwarp();
    for (unsigned digit = tile.lane; digit < DIGITS; digit += WARP)
        counts[digit * tile.total + tile.index] = seen[tile.warp][digit];
}

// A warp turns one digit's row into the counts before each tile, and puts its total behind all
// rows.
__global__ void sum_digits(unsigned *counts, unsigned tiles)
{
    const Tile digit;
    unsigned *row = counts + digit.index * tiles, total = 0;
    for (unsigned start = 0; start < tiles; start += WARP) {
        const unsigned i = start + digit.lane, own = i < tiles ? row[i] : 0,
                       sum = inclusive_sum(own);
        if (i < tiles)
            row[i] = total + sum - own;
        total += __shfl_sync(ALL, sum, WARP - 1);
    }
    if (digit.lane == 0)
        counts[DIGITS * tiles + digit.index] = total;
}

__global__ void move_keys(const uint64_t *keys, std::size_t count, const unsigned *order,
                          unsigned shift, const unsigned *counts, uint64_t *new_keys,
                          unsigned *new_order)
{
    __shared__ unsigned next[WARPS][DIGITS];
    const Tile tile;
    if (tile.index * TILE >= count)
        return;
    for (unsigned digit = tile.lane, smaller = 0; digit < DIGITS; digit += WARP) {
        const unsigned own = counts[DIGITS * tile.total + digit], sum = inclusive_sum(own);
        next[tile.warp][digit] = smaller + sum - own + counts[digit * tile.total + tile.index];
        smaller += __shfl_sync(ALL, sum, WARP - 1);
    }
    const unsigned end = min(unsigned(count), (tile.index + 1) * TILE);
    for (unsigned start = tile.index * TILE; start < end; start += BATCH * WARP) {
        uint64_t key[BATCH];
        unsigned body[BATCH];
#pragma unroll
        for (unsigned k = 0; k < BATCH; k++) {
            const unsigned i = min(start + k * WARP + tile.lane, end - 1);
            key[k] = keys[i], body[k] = order[i];
        }
#pragma unroll
        for (unsigned k = 0; k < BATCH; k++) {
            const bool exists = start + k * WARP + tile.lane < end;
            const unsigned digit = key[k] >> shift & (DIGITS - 1);
            unsigned alike = __ballot_sync(ALL, exists);
            for (unsigned bit = 1; bit < DIGITS; bit *= 2)
                alike &= __ballot_sync(ALL, digit & bit) ^ (digit & bit ? 0 : ALL);
            __syncwarp();
            const unsigned place = next[tile.warp][digit] + __popc(alike & ((1u << tile.lane) - 1));
            __syncwarp();
            if (alike >> tile.lane == 1)
                next[tile.warp][digit] = place + 1;
            if (exists)
                new_keys[place] = key[k], new_order[place] = body[k];
        }
    }
}
