//! One pass of a stable radix sort, on a digit of 8 bits. Each block takes a tile of `TILE`
//! consecutive keys, and has one thread for each digit. A lane is a thread of a warp.

use cuport_kernel::{Global, Thread, kernel, shared};

use super::{WARP, prefix_sums};

pub(crate) const DIGITS: usize = 256;
pub(crate) const SORT_WARPS: usize = DIGITS / WARP;
/// The number of keys that a lane loads at once, so that the loads overlap.
const BATCH: usize = 8;
pub(crate) const TILE: usize = DIGITS * BATCH;

/// This thread's warp in the block, and its lane in the warp.
fn place_in_block(t: Thread) -> (usize, usize) {
    (t.thread_idx().x as usize / WARP, t.thread_idx().x as usize % WARP)
}

/// Loads this thread's items of its block's tile, and says how many of them exist. A warp has
/// consecutive items, in `BATCH` rows.
#[inline(always)]
fn own_items<T: Copy + Default>(t: Thread, all: &[T]) -> ([T; BATCH], usize) {
    let (warp, lane) = place_in_block(t);
    let first = t.block_idx().x as usize * TILE + warp * BATCH * WARP + lane;
    let rest = all.get(first..).unwrap_or_default();
    let items = std::array::from_fn(|k| rest.get(k * WARP).copied().unwrap_or_default());
    (items, rest.len().div_ceil(WARP))
}

fn digit(key: u64, shift: u32) -> usize {
    (key >> shift) as usize % DIGITS
}

/// `counts[digit][tile]` becomes the number of keys with that digit in that tile.
#[kernel(max_threads = DIGITS)]
pub(crate) fn count_digits(t: Thread, keys: &[u64], shift: u32, counts: &[Global<u32>]) {
    shared!(t, seen: [u32; DIGITS]);
    let (own_digit, (keys, present)) = (t.thread_idx().x as usize, own_items(t, keys));
    seen[own_digit].set(0);
    t.sync_threads();
    for k in 0..BATCH {
        if k < present {
            seen[digit(keys[k], shift)].atomic_add(1);
        }
    }
    t.sync_threads();
    let (tile, tiles) = (t.block_idx().x as usize, t.grid_dim().x as usize);
    counts[own_digit * tiles + tile].set(seen[own_digit].get());
}

/// Each warp takes one digit's row of `counts`, and replaces each count with the sum of those
/// before it. The digit's total goes into an extra row at the end of `counts`.
#[kernel(max_threads = SORT_WARPS * WARP)]
pub(crate) fn sum_digits(t: Thread, counts: &[Global<u32>], tiles: usize) {
    let (digit, lane) = (t.global_x() / WARP, place_in_block(t).1);
    let (row, mut total) = (&counts[digit * tiles..][..tiles], 0);
    for batch in 0..tiles.div_ceil(BATCH * WARP) {
        let cell = |k: usize| row.get((batch * BATCH + k) * WARP + lane);
        let own: [u32; BATCH] = std::array::from_fn(|k| cell(k).map_or(0, |cell| cell.get()));
        for (k, own) in own.into_iter().enumerate() {
            let sums = prefix_sums(t, own);
            cell(k).inspect(|cell| cell.set(total + sums.own() - own));
            total += sums.of(WARP as u32 - 1);
        }
    }
    if lane == 0 {
        counts[DIGITS * tiles + digit].set(total);
    }
}

/// Moves each key, and its entry in `order`, to its place. `counts` comes from `sum_digits`. A block
/// first sorts its tile in shared memory, so that neighbouring lanes store to neighbouring places.
#[kernel(max_threads = DIGITS)]
pub(crate) fn move_keys(
    t: Thread,
    keys: &[u64],
    order: &[u32],
    shift: u32,
    counts: &[u32],
    new_keys: &[Global<u64>],
    new_order: &[Global<u32>],
) {
    shared!(t, of_warps: [[u32; DIGITS]; SORT_WARPS], totals_of_warps: [[u32; 2]; SORT_WARPS]);
    shared!(t, sorted_keys: [u64; TILE], sorted_order: [u32; TILE], moves: [u32; DIGITS]);
    let length = (keys.len() - t.block_idx().x as usize * TILE).min(TILE);
    let (own_digit, (warp, lane)) = (t.thread_idx().x as usize, place_in_block(t));
    let (tile, tiles) = (t.block_idx().x as usize, t.grid_dim().x as usize);
    let ((keys, present), (order, _)) = (own_items(t, keys), own_items(t, order));
    let total = counts[DIGITS * tiles + own_digit];
    let in_earlier_tiles = counts[own_digit * tiles + tile];

    // Count the warp's keys by digit. A key's rank is the count of its digit so far.
    let (seen, mut ranks) = (&of_warps[warp], [0; BATCH]);
    (0..DIGITS / WARP).for_each(|row| seen[row * WARP + lane].set(0));
    for k in 0..BATCH {
        let (digit, mut alike) = (digit(keys[k], shift), t.warp().ballot(k < present));
        for bit in 0..DIGITS.ilog2() {
            let is_set = digit >> bit & 1 != 0;
            alike &= t.warp().ballot(is_set) ^ if is_set { 0 } else { u32::MAX };
        }
        t.warp().sync();
        ranks[k] = seen[digit].get() + (alike & ((1 << lane) - 1)).count_ones();
        t.warp().sync();
        if alike >> lane == 1 {
            seen[digit].set(ranks[k] + 1);
        }
    }

    // Replace each count with the place in the tile of that warp's first key with that digit.
    t.sync_threads();
    let counts = [total, of_warps.iter().map(|seen| seen[own_digit].get()).sum()];
    let through = counts.map(|count| prefix_sums(t, count).own());
    if lane == WARP - 1 {
        totals_of_warps[warp].set(through);
    }
    t.sync_threads();
    let [in_all, mut next] = [0, 1].map(|i| {
        (0..warp).map(|earlier| totals_of_warps[earlier][i].get()).sum::<u32>() + through[i]
            - counts[i]
    });
    moves[own_digit].set((in_all + in_earlier_tiles).wrapping_sub(next));
    for seen in of_warps.iter() {
        let count = seen[own_digit].get();
        seen[own_digit].set(next);
        next += count;
    }
    t.sync_threads();

    for k in 0..BATCH {
        if k < present {
            let place = (seen[digit(keys[k], shift)].get() + ranks[k]) as usize;
            sorted_keys[place].set(keys[k]);
            sorted_order[place].set(order[k]);
        }
    }
    t.sync_threads();
    for own in (0..BATCH).map(|k| k * DIGITS + own_digit) {
        if own < length {
            let key = sorted_keys[own].get();
            let place = moves[digit(key, shift)].get().wrapping_add(own as u32) as usize;
            new_keys[place].set(key);
            new_order[place].set(sorted_order[own].get());
        }
    }
}
