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
constexpr unsigned BLOCK = 256, WARPS = BLOCK / WARP, BYTES_A_THREAD = 64;
// The blocks on a multiprocessor, and by how many tiles prefetching leads.
constexpr unsigned RESIDENT = 5, AHEAD = 256;
// The groups of tiles whose messages are read singly. Their sums would come too late.
constexpr int NEAR = 3;

template <class V, unsigned KIND>
struct Combine {
    using Limits = std::numeric_limits<V>;
    static constexpr V low = Limits::has_quiet_NaN ? Limits::quiet_NaN() : Limits::lowest();
    static constexpr V high = Limits::has_quiet_NaN ? Limits::quiet_NaN() : Limits::max();

    __device__ V identity() const
    {
        return KIND == Operation::SUM ? -V(0) : KIND == Operation::MIN ? high : low;
    }

    // Integer sums wrap. min and max pass over NaN.
    __device__ V operator()(V a, V b) const
    {
        if (KIND != Operation::SUM)
            return KIND == Operation::MIN ? min(a, b) : max(a, b);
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

// Calls `body` with the operation as a type, so that its loops have no cases.
template <class V, class Body>
__device__ void specialised(Operation operation, Body body)
{
    if (operation.kind == Operation::SUM)
        body(Combine<V, Operation::SUM>{});
    else if (operation.kind == Operation::MIN)
        body(Combine<V, Operation::MIN>{});
    else
        body(Combine<V, Operation::MAX>{});
}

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

template <class V, class Combine>
__device__ V across_block(Combine combine, V value)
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
template <class V, class Combine>
__device__ void reduce_all(const V *values, size_t count, Combine combine, Word *partials,
                           Word *result)
{
    constexpr unsigned VECTOR = 16 / sizeof(V), LOADS = 4;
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

template <class V>
__global__ void __launch_bounds__(BLOCK)
    reduce(const V *values, size_t count, Operation operation, Word *partials, Word *result)
{
    specialised<V>(operation,
                   [&](auto combine) { reduce_all(values, count, combine, partials, result); });
}

// ---- reduce_by_key
//
// A block takes a tile, and writes the runs that end in it. It needs two things from earlier tiles:
// how many runs ended there, and the value of the run that is still open. Each tile posts those two
// of itself. The first tile of each 32, a group, also posts them of the group before, and of all
// tiles before. So a fixed set of messages tells a tile all, and it waits for them side by side.

// A message's status is the call that it is from, and a count of runs.
constexpr unsigned EPOCH_SHIFT = 44;
constexpr Word COUNT = (Word{1} << EPOCH_SHIFT) - 1;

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

// Makes each of the first LANES lanes stand for itself and all lanes before it.
template <unsigned LANES, class V, class Combine>
__device__ void scan(unsigned &runs, V &open, Combine combine)
{
    for (unsigned distance = 1; distance < LANES; distance *= 2) {
        const unsigned runs_before = __shfl_up_sync(ALL, runs, distance);
        const V open_before = __shfl_up_sync(ALL, open, distance);
        if (threadIdx.x % WARP >= distance)
            open = runs ? open : combine(open_before, open), runs += runs_before;
    }
}

// What a stretch of items comes to: the runs that end in it, and the value of those that follow.
template <class V>
struct Stretch {
    Word runs;
    V open;

    __device__ Message message(Word epoch) const
    {
        Message message{epoch | runs};
        memcpy(&message.value, &open, sizeof(V));
        return message;
    }
};

// A warp waits for N messages a lane, and sums them up. They are in order, the latest first.
template <class V, unsigned N, class Combine>
__device__ Stretch<V> gather(const Message *const (&sources)[N], Combine combine, Word epoch)
{
    Message messages[N];
    for (unsigned i = 0; i < N; i++)
        messages[i] = sources[i] ? Message{} : Stretch<V>{0, combine.identity()}.message(epoch);
    const auto is_missing = [&](Message message) { return (message.status & ~COUNT) != epoch; };
    for (bool waits = true; waits;) {
        for (unsigned i = 0; i < N; i++)
            if (is_missing(messages[i]))
                messages[i] = peek(sources[i]);
        waits = false;
        for (const Message message : messages)
            waits |= is_missing(message);
        waits = __any_sync(ALL, waits);
    }

    Stretch<V> sum{0, combine.identity()};
    bool is_open = true;
    for (const Message message : messages) {
        const unsigned ending = __ballot_sync(ALL, message.status != epoch);
        V value;
        memcpy(&value, &message.value, sizeof(V));
        if (is_open && (ending & ((1u << threadIdx.x % WARP) - 1)) == 0)
            sum.open = combine(sum.open, value);
        sum.runs += message.status & COUNT, is_open &= ending == 0;
    }
    return {::Combine<Word, Operation::SUM>{}.across_warp(sum.runs), combine.across_warp(sum.open)};
}

// All tiles before this one: those of the NEAR latest groups singly, 31 groups, and the rest.
template <class V, class Combine>
__device__ Stretch<V> look_back(Combine combine, Message *of_tiles, Word epoch)
{
    const int lane = threadIdx.x % WARP, group = blockIdx.x / WARP, own = blockIdx.x;
    Message *of_groups = of_tiles + gridDim.x, *up_to_groups = of_groups + gridDim.x / WARP;
    const auto of_tile_in = [&](int group) -> const Message * {
        const int tile = group * int{WARP} + int{WARP} - 1 - lane;
        return tile >= 0 && tile < own ? of_tiles + tile : nullptr;
    };
    const bool leads = own > 0 && own % WARP == 0;
    if (leads) {
        const Message *sources[] = {of_tile_in(group - 1)};
        if (const Stretch<V> last = gather<V>(sources, combine, epoch); lane == 0)
            post(of_groups + group - 1, last.message(epoch));
    }

    const Message *sources[NEAR + 1];
    for (int i = 0; i < NEAR; i++)
        sources[i] = of_tile_in(group - i);
    const int far = group - NEAR - lane;
    sources[NEAR] = far < 0 ? nullptr : (lane < WARP - 1 ? of_groups : up_to_groups) + far;
    const Stretch<V> all = gather<V>(sources, combine, epoch);
    if (leads && lane == 0)
        post(up_to_groups + group - 1, all.message(epoch));
    return all;
}

// A warp reads whole lines, and then passes the items round so that each lane has N in a row.
template <class T, unsigned N>
struct Deal {
    static constexpr unsigned VECTORS = N * sizeof(T) / 16;
    uint4 vectors[VECTORS];

    __device__ explicit Deal(const T *items)
    {
        for (unsigned i = 0; i < VECTORS; i++)
            vectors[i] =
                __ldcs(reinterpret_cast<const uint4 *>(items) + i * WARP + threadIdx.x % WARP);
    }

    __device__ void turn(T (&items)[N], uint4 *shared)
    {
        const auto in_own_bank = [](unsigned index) { return index ^ index / 8 % VECTORS; };
        for (unsigned i = 0; i < VECTORS; i++)
            shared[in_own_bank(i * WARP + threadIdx.x % WARP)] = vectors[i];
        __syncwarp();
        for (unsigned i = 0; i < VECTORS; i++)
            vectors[i] = shared[in_own_bank(threadIdx.x % WARP * VECTORS + i)];
        memcpy(items, vectors, sizeof items);
    }
};

template <class K, class V>
struct Tile {
    static constexpr unsigned ITEMS =
        BYTES_A_THREAD / (sizeof(K) > sizeof(V) ? sizeof(K) : sizeof(V));
    static constexpr unsigned SIZE = BLOCK * ITEMS;

    // The runs that end here. With a gap after each 32, lanes that are ITEMS apart use other banks.
    struct alignas(2 * BYTES_A_THREAD / ITEMS) Found {
        K key;
        V value;
    };
    union {
        Found found[SIZE + SIZE / WARP];
        // Before that, the items on their way from memory.
        uint4 passing[WARPS][2][WARP * BYTES_A_THREAD / 16];
    };
    unsigned warp_runs[WARPS];
    V warp_open[WARPS];
    unsigned runs;
    Stretch<V> before;

    __device__ auto &run(unsigned index) { return found[index + index / WARP]; }

    // Collects the tile's runs.
    template <class Combine>
    __device__ void collect(const K *keys, const V *values, size_t count, Combine combine,
                            Message *messages, Word epoch)
    {
        const unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
        const size_t first = size_t{blockIdx.x} * SIZE + threadIdx.x * ITEMS;
        K key[ITEMS];
        V value[ITEMS];
        K next = lane == WARP - 1 && first + ITEMS < count ? keys[first + ITEMS] : K{};
        // This keeps memory busy while blocks wait for each other.
        if (const size_t ahead = first + AHEAD * SIZE; lane % 2 == 0 && ahead < count)
            asm volatile("prefetch.global.L2 [%0]; prefetch.global.L2 [%1];" ::"l"(keys + ahead),
                         "l"(values + ahead));
        const size_t start = first - lane * ITEMS;
        if (start + WARP * ITEMS <= count &&
            (reinterpret_cast<size_t>(keys) | reinterpret_cast<size_t>(values)) % 16 == 0) {
            Deal<K, ITEMS> dealt_keys(keys + start);
            Deal<V, ITEMS> dealt_values(values + start);
            dealt_keys.turn(key, passing[warp][0]), dealt_values.turn(value, passing[warp][1]);
        } else {
#pragma unroll
            for (unsigned i = 0; i < ITEMS; i++) {
                key[i] = first + i < count ? keys[first + i] : K{};
                value[i] = first + i < count ? values[first + i] : combine.identity();
            }
        }
        if (const K right = __shfl_down_sync(ALL, key[0], 1); lane < WARP - 1)
            next = right;

        // Bit i: a run ends at item i.
        unsigned ends = 0;
#pragma unroll
        for (unsigned i = 0; i < ITEMS; i++)
            if (key[i] != (i + 1 < ITEMS ? key[(i + 1) % ITEMS] : next))
                ends |= 1u << i;
        if (first + ITEMS >= count) {
            const unsigned last = first < count ? 1u << (count - 1 - first) : 0;
            ends = last ? ends & (last - 1) | last : 0;
        }

        // The runs before this thread, and the open value: in its warp, and then in the block.
        unsigned runs = __popc(ends);
        V open = combine.identity();
#pragma unroll
        for (unsigned i = 0; i < ITEMS; i++)
            open = ends >> i & 1 ? combine.identity() : combine(open, value[i]);
        scan<WARP>(runs, open, combine);
        if (lane == WARP - 1)
            warp_runs[warp] = runs, warp_open[warp] = open;
        open = __shfl_up_sync(ALL, open, 1);
        open = lane ? open : combine.identity();
        runs -= __popc(ends);
        __syncthreads();
        unsigned tile_runs = warp_runs[lane % WARPS];
        V tile_open = warp_open[lane % WARPS];
        scan<WARPS>(tile_runs, tile_open, combine);
        if (warp > 0) {
            const V before = __shfl_sync(ALL, tile_open, warp - 1);
            open = runs ? open : combine(before, open);
            runs += __shfl_sync(ALL, tile_runs, warp - 1);
        }
        if (threadIdx.x == WARPS - 1) {
            post(messages + blockIdx.x, Stretch<V>{tile_runs, tile_open}.message(epoch));
            this->runs = tile_runs;
        }

        if (ends) {
#pragma unroll
            for (unsigned i = 0; i < ITEMS; i++) {
                open = combine(open, value[i]);
                if (ends >> i & 1)
                    run(runs++) = {key[i], open}, open = combine.identity();
            }
        }
    }
};

// `messages` has one for each tile and two for each group, and none of this epoch. Runs that find
// no room are only counted.
template <class K, class V>
__global__ void __launch_bounds__(BLOCK, RESIDENT)
    reduce_by_key(const K *keys, const V *values, size_t count, Operation operation, K *run_keys,
                  V *run_values, size_t room, Message *messages, Word epoch, Word *result)
{
    __shared__ Tile<K, V> tile;
    specialised<V>(operation, [&](auto combine) {
        tile.collect(keys, values, count, combine, messages, epoch << EPOCH_SHIFT);
        if (threadIdx.x < WARP) {
            const Stretch<V> before = look_back<V>(combine, messages, epoch << EPOCH_SHIFT);
            if (threadIdx.x == 0)
                tile.before = before;
        }
        __syncthreads();
        // This is the thread that stores the first run, below.
        if (threadIdx.x == tile.before.runs % WARP && tile.runs > 0)
            tile.run(0).value = combine(tile.before.open, tile.run(0).value);
    });

    const size_t start = tile.before.runs;
    const unsigned runs = tile.runs;
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
        *result = start + runs;
    const int stop = start < room ? min(size_t{runs}, room - start) : 0;
    run_keys += start, run_values += start;
    // A warp's stores start at a multiple of 32 items, so that they fill whole lines.
#pragma unroll 4
    for (int index = threadIdx.x - start % WARP; index < stop; index += BLOCK) {
        if (index >= 0) {
            const auto run = tile.run(index);
            run_keys[index] = run.key, run_values[index] = run.value;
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

FOR_VALUES(std::int32_t)
FOR_VALUES(std::uint32_t)
FOR_VALUES(std::int64_t)
FOR_VALUES(std::uint64_t)
FOR_VALUES(float)
FOR_VALUES(double)

__global__ void layouts(LayoutFacts *facts)
{
    Layouts::visit(*facts);
}
