// reduce and reduce_by_key, each in one pass. Floats are combined in an order that depends only on
// the input's length and keys, so a result is the same from run to run.

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "reduce.h"
#include "run.h"

using std::size_t;
using Word = unsigned long long;

constexpr unsigned ALL = 0xffffffff, WARP = 32;
// gpu.rs has the same numbers.
#ifndef TUNE_BLOCK
#define TUNE_BLOCK 256
#define TUNE_BYTES 64
#define TUNE_RESIDENT 5
#define TUNE_AHEAD 256
#define TUNE_WINDOW 2
#endif
constexpr unsigned BLOCK = TUNE_BLOCK, WARPS = BLOCK / WARP, BYTES_A_THREAD = TUNE_BYTES;

template <class V>
struct Combine {
    using Limits = std::numeric_limits<V>;
    static constexpr V low = Limits::has_quiet_NaN ? Limits::quiet_NaN() : Limits::lowest();
    static constexpr V high = Limits::has_quiet_NaN ? Limits::quiet_NaN() : Limits::max();
    Operation operation;

    __device__ V identity() const
    {
        return operation.kind == Operation::SUM   ? -V(0)
               : operation.kind == Operation::MIN ? high
                                                  : low;
    }

    // Integer sums wrap. min and max pass over NaN.
    __device__ V operator()(V a, V b) const
    {
        if (operation.kind != Operation::SUM)
            return operation.kind == Operation::MIN ? min(a, b) : max(a, b);
        if constexpr (std::is_integral_v<V>)
            return static_cast<std::make_unsigned_t<V>>(a) + b;
        else
            return a + b;
    }

    __device__ V across_warp(V value) const
    {
        for (unsigned distance = 1; distance < WARP; distance *= 2)
            value = (*this)(value, __shfl_xor_sync(ALL, value, distance));
        return value;
    }
};

// Loads N items from `first` on, 16 bytes at a time where it can. Past the end they are `filler`.
template <class T, unsigned N>
__device__ void load(T (&items)[N], const T *array, size_t first, size_t count, T filler)
{
    if (first + N <= count && reinterpret_cast<size_t>(array) % 16 == 0) {
#pragma unroll
        for (unsigned i = 0; i < N; i += 16 / sizeof(T)) {
            const uint4 bits = __ldg(reinterpret_cast<const uint4 *>(array + first + i));
            memcpy(items + i, &bits, 16);
        }
    } else {
#pragma unroll
        for (unsigned i = 0; i < N; i++)
            items[i] = first + i < count ? array[first + i] : filler;
    }
}

// ---- reduce

template <class V>
__device__ V across_block(Combine<V> combine, V value)
{
    __shared__ V of_warps[WARPS];
    value = combine.across_warp(value);
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        of_warps[threadIdx.x / WARP] = value;
    __syncthreads();
    return combine.across_warp(threadIdx.x < WARPS ? of_warps[threadIdx.x] : combine.identity());
}

// `partials` has a word for each block, behind a counter that starts and ends at zero.
template <class V>
__global__ void __launch_bounds__(BLOCK)
    reduce(const V *values, size_t count, Operation operation, Word *partials, Word *result)
{
    constexpr unsigned VECTOR = 16 / sizeof(V), LOADS = 4;
    const Combine<V> combine{operation};
    V total = combine.identity();
    const size_t step = size_t{gridDim.x} * BLOCK * VECTOR * LOADS;
    for (size_t first = (size_t{blockIdx.x} * BLOCK * LOADS + threadIdx.x) * VECTOR; first < count;
         first += step) {
        V items[LOADS][VECTOR];
#pragma unroll
        for (unsigned i = 0; i < LOADS; i++)
            load(items[i], values, first + i * BLOCK * VECTOR, count, combine.identity());
        V part = combine.identity();
        for (auto &vector : items)
            for (const V item : vector)
                part = combine(part, item);
        total = combine(total, part);
    }
    total = across_block(combine, total);

    // The block that ends last combines what all have found.
    const auto slot = [&](unsigned block) {
        return reinterpret_cast<volatile V *>(partials + 1 + block);
    };
    bool is_last = false;
    if (threadIdx.x == 0) {
        *slot(blockIdx.x) = total;
        __threadfence();
        is_last = atomicInc(reinterpret_cast<unsigned *>(partials), gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    if (!__syncthreads_or(is_last))
        return;
    total = combine.identity();
    for (unsigned block = threadIdx.x; block < gridDim.x; block += BLOCK)
        total = combine(total, *slot(block));
    total = across_block(combine, total);
    if (threadIdx.x == 0)
        *reinterpret_cast<V *>(result) = total;
}

// ---- reduce_by_key
//
// A block takes a tile, and writes the runs that end in it. It needs two things from earlier tiles:
// how many runs ended there, and the value of the run that is still open. Each tile posts its own
// count and its open value at once, and later the total count, at which others stop looking back.

// A message's status: the call that it is from, two flags, and a count of runs.
constexpr unsigned EPOCH_SHIFT = 44;
constexpr Word IS_TOTAL = Word{1} << 43, ENDS_A_RUN = Word{1} << 42, COUNT = ENDS_A_RUN - 1;

__device__ void post(Message *to, Message message)
{
    asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(message.status),
                 "l"(message.value)
                 : "memory");
}

__device__ Message peek(const Message *from)
{
    Message message;
    asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(message.status), "=l"(message.value)
                 : "l"(from)
                 : "memory");
    return message;
}

// The lanes up to and including the first for which `condition` holds; all if there is none.
__device__ bool up_to_first(bool condition, bool &found)
{
    const unsigned lanes = __ballot_sync(ALL, condition);
    found = lanes != 0;
    return (lanes & ((1u << threadIdx.x % WARP) - 1)) == 0;
}

template <class V>
struct Span {
    Word runs; // that end in it
    V open;    // the value of what follows the last of them
};

// One warp sums up the tiles before its own. The open value is of use only if a run ends here.
template <class V>
__device__ Span<V> look_back(const Message *messages, Word epoch, Combine<V> combine,
                             bool needs_value)
{
    constexpr unsigned WINDOW = TUNE_WINDOW;
    Span<V> before{0, combine.identity()};
    bool has_count = false, has_value = !needs_value;
    for (long tile = long{blockIdx.x} - 1 - threadIdx.x; !has_count || !has_value;
         tile -= WINDOW * WARP) {
        Message seen[WINDOW];
        for (bool ready = false; !ready; ready = __all_sync(ALL, ready)) {
            ready = true;
            for (unsigned i = 0; i < WINDOW; i++) {
                seen[i] = tile >= i * WARP ? peek(messages + tile - i * WARP)
                                           : Message{epoch | IS_TOTAL | ENDS_A_RUN};
                ready &= seen[i].status >> EPOCH_SHIFT == epoch >> EPOCH_SHIFT;
            }
        }
        for (unsigned i = 0; i < WINDOW; i++) {
            if (!has_count && up_to_first(seen[i].status & IS_TOTAL, has_count))
                before.runs += seen[i].status & COUNT;
            if (!has_value && up_to_first(seen[i].status & ENDS_A_RUN, has_value) &&
                tile >= i * WARP) {
                V open;
                memcpy(&open, &seen[i].value, sizeof(V));
                before.open = combine(before.open, open);
            }
        }
    }
    return {Combine<Word>{{Operation::SUM}}.across_warp(before.runs),
            combine.across_warp(before.open)};
}

template <class T>
__device__ void prefetch(const T *array, size_t index, size_t count)
{
    if (index < count)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(array + index));
}

// `messages` has one for each tile, and none of this epoch. Runs that find no room are only
// counted.
template <class K, class V>
__global__ void __launch_bounds__(BLOCK, TUNE_RESIDENT)
    reduce_by_key(const K *keys, const V *values, size_t count, Operation operation, K *run_keys,
                  V *run_values, size_t room, Message *messages, Word epoch, Word *result)
{
    constexpr unsigned ITEMS = BYTES_A_THREAD / (sizeof(K) > sizeof(V) ? sizeof(K) : sizeof(V));
    constexpr unsigned TILE = BLOCK * ITEMS;
    // With a gap after each 32, lanes that are ITEMS apart use different banks.
    const auto padded = [](unsigned index) { return index + index / WARP; };
    __shared__ K found_keys[TILE + TILE / WARP];
    __shared__ V found_values[TILE + TILE / WARP];
    __shared__ unsigned warp_runs[WARPS];
    __shared__ V warp_open[WARPS];
    __shared__ Span<V> earlier;

    const Combine<V> combine{operation};
    const unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const size_t first = size_t{blockIdx.x} * TILE + threadIdx.x * ITEMS;
    K key[ITEMS];
    V value[ITEMS];
    load(key, keys, first, count, K{});
    load(value, values, first, count, combine.identity());
    const K next = first + ITEMS < count ? keys[first + ITEMS] : K{};
    // This keeps memory busy while blocks wait for each other.
    if (TUNE_AHEAD) {
        prefetch(keys, first + TUNE_AHEAD * TILE, count);
        prefetch(values, first + TUNE_AHEAD * TILE, count);
    }

    // Bit i: a run ends at item i. Each value becomes its run's total within the thread.
    unsigned ends = 0;
    V open = combine.identity();
#pragma unroll
    for (unsigned i = 0; i < ITEMS; i++)
        ends |= (key[i] != (i + 1 < ITEMS ? key[(i + 1) % ITEMS] : next)) << i;
    if (first + ITEMS >= count) {
        const unsigned last = first < count ? 1u << (count - 1 - first) : 0;
        ends = last ? ends & (last - 1) | last : 0;
    }
#pragma unroll
    for (unsigned i = 0; i < ITEMS; i++) {
        value[i] = combine(open, value[i]);
        open = ends >> i & 1 ? combine.identity() : value[i];
    }

    // The same for the warp, and then for the block.
    unsigned runs = __popc(ends);
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        const unsigned runs_before = __shfl_up_sync(ALL, runs, distance);
        const V open_before = __shfl_up_sync(ALL, open, distance);
        if (lane >= distance) {
            open = runs ? open : combine(open_before, open);
            runs += runs_before;
        }
    }
    if (lane == WARP - 1)
        warp_runs[warp] = runs, warp_open[warp] = open;
    open = __shfl_up_sync(ALL, open, 1);
    open = lane ? open : combine.identity();
    runs -= __popc(ends);
    __syncthreads();
    unsigned tile_runs = 0;
    V tile_open = combine.identity();
    for (unsigned w = 0; w < WARPS; w++) {
        if (w == warp) {
            open = runs ? open : combine(tile_open, open);
            runs += tile_runs;
        }
        tile_open = warp_runs[w] ? warp_open[w] : combine(tile_open, warp_open[w]);
        tile_runs += warp_runs[w];
    }
    epoch <<= EPOCH_SHIFT;
    Message own{epoch | (tile_runs ? ENDS_A_RUN : 0) | tile_runs};
    memcpy(&own.value, &tile_open, sizeof(V));
    if (threadIdx.x == 0)
        post(messages + blockIdx.x, own);

#pragma unroll
    for (unsigned i = 0; i < ITEMS; i++) {
        if (ends >> i & 1) {
            found_keys[padded(runs)] = key[i];
            found_values[padded(runs++)] = combine(open, value[i]);
            open = combine.identity();
        }
    }
    if (warp == 0) {
        const Span<V> before = look_back(messages, epoch, combine, tile_runs > 0);
        if (lane == 0) {
            post(messages + blockIdx.x, {own.status + IS_TOTAL + before.runs, own.value});
            earlier = before;
            if (blockIdx.x == gridDim.x - 1)
                *result = before.runs + tile_runs;
        }
    }
    __syncthreads();

    const size_t start = earlier.runs;
    const int stop = start < room ? min(size_t{tile_runs}, room - start) : 0;
    // A warp's stores start at a multiple of 32 items, so that they fill whole lines.
    for (int run = threadIdx.x - start % WARP; run < stop; run += BLOCK) {
        if (run >= 0) {
            const V total = found_values[padded(run)];
            __stcs(run_keys + start + run, found_keys[padded(run)]);
            __stcs(run_values + start + run, run ? total : combine(earlier.open, total));
        }
    }
}

#define BY_KEY(K, V)                                                                               \
    template __global__ void reduce_by_key(const K *, const V *, size_t, Operation, K *, V *,      \
                                           size_t, Message *, Word, Word *);
#define FOR_VALUES(V)                                                                              \
    template __global__ void reduce(const V *, size_t, Operation, Word *, Word *);                 \
    BY_KEY(std::int32_t, V)                                                                        \
    BY_KEY(std::uint32_t, V) BY_KEY(std::int64_t, V) BY_KEY(std::uint64_t, V)

#ifndef TUNING
FOR_VALUES(std::int32_t)
FOR_VALUES(std::uint32_t)
FOR_VALUES(std::int64_t)
FOR_VALUES(std::uint64_t)
FOR_VALUES(float)
FOR_VALUES(double)
#endif

__global__ void layouts(LayoutFacts *facts)
{
    Layouts::visit(*facts);
}
