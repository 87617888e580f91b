//! One pass of a stable radix sort, on a digit of 8 bits. Each warp takes a tile of `TILE`
//! consecutive keys. A lane is a thread of a warp.

use cuport_kernel::{Global, Thread, kernel, rolled, shared};

use super::{WARP, inclusive_sum};

pub(crate) const SORT_WARPS: usize = 8;
pub(crate) const DIGITS: usize = 256;
pub(crate) const TILE: usize = 2048;
/// The number of keys that a lane loads at once, so that the loads overlap.
const BATCH: usize = 8;

/// A thread's place: its warp in the block, its lane in the warp, and the `index` of the warp's
/// tile among the `total` tiles.
struct Tile {
    warp: usize,
    lane: usize,
    index: usize,
    total: usize,
}

impl Tile {
    fn of(t: Thread) -> Self {
        let (warp, lane) = (t.thread_idx().x as usize / WARP, t.thread_idx().x as usize % WARP);
        let (index, total) =
            (t.block_idx().x as usize * SORT_WARPS + warp, t.grid_dim().x as usize * SORT_WARPS);
        Self { warp, lane, index, total }
    }

    fn digits(&self) -> impl Iterator<Item = usize> {
        (0..DIGITS / WARP).map(|row| row * WARP + self.lane)
    }

    fn part<'a, T>(&self, all: &'a [T]) -> &'a [T] {
        let rest = all.get(self.index * TILE..).unwrap_or_default();
        &rest[..rest.len().min(TILE)]
    }

    /// Loads this lane's items of batch `number`. Items past the end of `part` are zero.
    #[inline(always)]
    fn batch<T: Copy + Default>(&self, part: &[T], number: usize) -> [T; BATCH] {
        std::array::from_fn(|k| part.get(self.place(number, k)).copied().unwrap_or_default())
    }

    fn place(&self, batch: usize, k: usize) -> usize {
        (batch * BATCH + k) * WARP + self.lane
    }
}

fn digit(key: u64, shift: u32) -> usize {
    (key >> shift) as usize % DIGITS
}

/// `counts[digit][tile]` becomes the number of keys with that digit in that tile.
#[kernel(max_threads = SORT_WARPS * WARP)]
pub(crate) fn count_digits(t: Thread, keys: &[u64], shift: u32, counts: &[Global<u32>]) {
    shared!(t, seen: [[u32; DIGITS]; SORT_WARPS]);
    let tile = Tile::of(t);
    let (seen, keys) = (&seen[tile.warp], tile.part(keys));
    tile.digits().for_each(|digit| seen[digit].set(0));
    t.warp().sync();
    for batch in rolled(0..keys.len().div_ceil(BATCH * WARP)) {
        for (k, key) in tile.batch(keys, batch).into_iter().enumerate() {
            if tile.place(batch, k) < keys.len() {
                seen[digit(key, shift)].atomic_add(1);
            }
        }
    }
    t.warp().sync();
    tile.digits().for_each(|digit| counts[digit * tile.total + tile.index].set(seen[digit].get()));
}

/// Each warp takes one digit's row of `counts`, and replaces each count with the sum of those
/// before it. The digit's total goes into an extra row at the end of `counts`.
#[kernel(max_threads = SORT_WARPS * WARP)]
pub(crate) fn sum_digits(t: Thread, counts: &[Global<u32>], tiles: usize) {
    let Tile { index: digit, lane, .. } = Tile::of(t);
    let (row, mut total) = (&counts[digit * tiles..][..tiles], 0);
    for batch in 0..tiles.div_ceil(BATCH * WARP) {
        let cell = |k: usize| row.get((batch * BATCH + k) * WARP + lane);
        let own: [u32; BATCH] = std::array::from_fn(|k| cell(k).map_or(0, |cell| cell.get()));
        for (k, own) in own.into_iter().enumerate() {
            let sum = inclusive_sum(t, own);
            cell(k).inspect(|cell| cell.set(total + sum - own));
            total += t.warp().shuffle(sum, WARP as u32 - 1);
        }
    }
    if lane == 0 {
        counts[DIGITS * tiles + digit].set(total);
    }
}

#[kernel(max_threads = SORT_WARPS * WARP)]
pub(crate) fn move_keys(
    t: Thread,
    keys: &[u64],
    order: &[u32],
    shift: u32,
    counts: &[u32],
    new_keys: &[Global<u64>],
    new_order: &[Global<u32>],
) {
    shared!(t, next: [[u32; DIGITS]; SORT_WARPS]);
    let (tile, warp) = (Tile::of(t), t.warp());
    let (next, keys, new_order) = (&next[tile.warp], tile.part(keys), &new_order[..new_keys.len()]);
    if keys.is_empty() {
        return;
    }
    let (order, mut smaller) = (&tile.part(order)[..keys.len()], 0);
    for digit in tile.digits() {
        let own = counts[DIGITS * tile.total + digit];
        let sum = inclusive_sum(t, own);
        next[digit].set(smaller + sum - own + counts[digit * tile.total + tile.index]);
        smaller += warp.shuffle(sum, WARP as u32 - 1);
    }
    for batch in rolled(0..keys.len().div_ceil(BATCH * WARP) as u32).map(|batch| batch as usize) {
        let (own_keys, bodies) = (tile.batch(keys, batch), tile.batch(order, batch));
        for k in 0..BATCH {
            let (exists, digit) = (tile.place(batch, k) < keys.len(), digit(own_keys[k], shift));
            let mut alike = warp.ballot(exists);
            for bit in 0..DIGITS.ilog2() {
                let is_set = digit >> bit & 1 != 0;
                alike &= warp.ballot(is_set) ^ if is_set { 0 } else { u32::MAX };
            }
            warp.sync();
            let place = next[digit].get() + (alike & ((1 << tile.lane) - 1)).count_ones();
            warp.sync();
            if alike >> tile.lane == 1 {
                next[digit].set(place + 1);
            }
            if exists {
                new_keys[place as usize].set(own_keys[k]);
                new_order[place as usize].set(bodies[k]);
            }
        }
    }
}
