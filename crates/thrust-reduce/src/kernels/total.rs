//! The `reduce` kernel. Each block combines its share of the values into a partial result, and the
//! block that finishes last combines the partial results.

use cuport_kernel::{
    Global, Thread, cast, cast_cells, copy_bits, kernel, read_only, shared, uint4,
};

use super::{BLOCK, BYTES_A_THREAD, MAX, MIN, SUM, WARP, WARPS, across_warp, combine, identity};
use crate::numbers::Value;

const LOADS: usize = BYTES_A_THREAD / 16;

/// Combines all `values` into `result[0]`. `partials[0]` counts the finished blocks, and is zero
/// before and after a launch. A word for each block's partial result follows it.
#[kernel(max_threads = BLOCK, instances(V = [i32, u32, i64, u64, f32, f64], OP = [SUM, MIN, MAX]))]
pub(crate) fn reduce<V: Value, const OP: usize>(
    t: Thread,
    values: &[V],
    partials: &[Global<u64>],
    result: &[Global<u64>],
) {
    let (thread, block) = (t.thread_idx().x as usize, t.block_idx().x as usize);
    let (blocks, tile) = (t.grid_dim().x as usize, BLOCK * BYTES_A_THREAD / size_of::<V>());
    let (mut total, mut start) = (identity::<V, OP>(), block * tile);
    while start < values.len() {
        total = combine::<V, OP>(total, share::<V, OP>(&values[start..], thread));
        start += blocks * tile;
    }
    total = across_block::<V, OP>(t, total);

    let (counter, slots) = partials.split_at(1);
    let counter = &cast_cells::<u32, _>(counter).unwrap()[0];
    let slots = cast_cells::<V, _>(slots).unwrap();
    let mut is_last = false;
    if thread == 0 {
        slots[block].store_relaxed(total);
        t.fence();
        is_last = counter.atomic_inc(blocks as u32 - 1) == blocks as u32 - 1;
        t.fence();
    }
    if !t.sync_threads_or(is_last) {
        return;
    }
    total = identity::<V, OP>();
    for batch in 0..blocks.div_ceil(8 * BLOCK) {
        let slot = |k: usize| slots[..blocks].get((8 * batch + k) * BLOCK + thread);
        let found: [V; 8] =
            std::array::from_fn(|k| slot(k).map_or(identity::<V, OP>(), |slot| slot.get()));
        total = (0..8).fold(total, |total, k| combine::<V, OP>(total, found[k]));
    }
    total = across_block::<V, OP>(t, total);
    if thread == 0 {
        cast_cells::<V, _>(result).unwrap()[0].set(total);
    }
}

/// Combines one thread's items from the tile at the start of `rest`. The thread reads 16 bytes from
/// each quarter of the tile.
#[inline(always)]
fn share<V: Value, const OP: usize>(rest: &[V], thread: usize) -> V {
    let (mut items, width) = ([identity::<V, OP>(); BYTES_A_THREAD / 4], 16 / size_of::<V>());
    if let Some(vectors) = cast::<uint4>(rest).and_then(<[uint4]>::first_chunk::<{ LOADS * BLOCK }>)
    {
        for i in 0..LOADS {
            copy_bits(&[read_only(&vectors[i * BLOCK + thread])], &mut items[i * width..][..width]);
        }
    } else {
        for i in 0..LOADS * width {
            if let Some(&item) = rest.get((i / width * BLOCK + thread) * width + i % width) {
                items[i] = item;
            }
        }
    }
    (0..LOADS * width).fold(identity::<V, OP>(), |part, i| combine::<V, OP>(part, items[i]))
}

/// Combines the `value` of every thread in the block. Only the first warp gets the result.
#[inline(always)]
fn across_block<V: Value, const OP: usize>(t: Thread, value: V) -> V {
    shared!(t, of_warps: [V; WARPS]);
    let (thread, value) = (t.thread_idx().x as usize, across_warp::<V, OP>(t.warp(), value));
    t.sync_threads();
    if thread.is_multiple_of(WARP) {
        of_warps[thread / WARP].set(value);
    }
    t.sync_threads();
    across_warp::<V, OP>(
        t.warp(),
        if thread < WARPS { of_warps[thread].get() } else { identity::<V, OP>() },
    )
}
