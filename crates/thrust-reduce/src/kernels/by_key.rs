//! The `reduce_by_key` kernel. Each block takes a tile, which is a fixed number of consecutive
//! items, and writes the runs that end in it. A lane is a thread of a warp.

use cuport_kernel::{
    Flat, Global, Plain, Shared, Thread, cast, cast_cells, copy_bits, kernel, prefetch, read_once,
    shared, uint4,
};

use super::messages::{Board, Message, Stretch};
use super::{BLOCK, BYTES_A_THREAD, MAX, MIN, SUM, TILE_BYTES, WARP, WARPS, combine, identity};
use crate::numbers::{Key, Value};

/// The number of blocks that have to fit on a multiprocessor at once.
const RESIDENT: usize = 5;
/// How many tiles ahead a block prefetches.
const AHEAD: usize = 256;
/// The length of a thread's arrays, which suits 4-byte items. With wider items, only the first
/// [`items`] places are used.
const MOST_ITEMS: usize = BYTES_A_THREAD / 4;
const MOST_VECTORS: usize = BYTES_A_THREAD / 16;
/// The size of the shared buffer, in 16-byte vectors. It holds a tile's keys and values, with a gap
/// after every 32 runs.
const ROOM: usize = 2 * TILE_BYTES / 16 * (WARP + 1) / WARP;

/// The number of items that each thread takes.
pub(crate) const fn items<K, V>() -> usize {
    BYTES_A_THREAD / if size_of::<K>() > size_of::<V>() { size_of::<K>() } else { size_of::<V>() }
}

#[derive(Clone, Copy, Default, Flat)]
#[repr(C, align(8))]
struct Found<K, V> {
    key: K,
    value: V,
}

/// The slot in shared memory for the tile's run number `index`. One slot is skipped after every 32,
/// so that lanes whose runs are [`items`] apart use different banks.
#[inline(always)]
fn found<K: Key, V: Value>(room: &[Shared<uint4>], index: u32) -> &Shared<Found<K, V>> {
    &cast_cells(room).unwrap()[(index + index / WARP as u32) as usize]
}

/// Writes the key and the combined value of each run, and the number of runs to `result[0]`. Runs
/// that do not fit into the outputs are only counted.
///
/// `messages` must have at least the length that `messages_for` gives, and none of them may carry
/// this `epoch` yet.
#[kernel(
    max_threads = BLOCK,
    min_blocks = RESIDENT,
    instances(K = [i32, u32, i64, u64], V = [i32, u32, i64, u64, f32, f64], OP = [SUM, MIN, MAX])
)]
pub(crate) fn reduce_by_key<K: Key, V: Value, const OP: usize>(
    t: Thread,
    keys: &[K],
    values: &[V],
    run_keys: &[Global<K>],
    run_values: &[Global<V>],
    messages: &[Global<Message>],
    epoch: u64,
    result: &[Global<u64>],
) {
    shared!(t, room: [uint4; ROOM], tile_runs: u32, runs_before: u64, open_before: V);
    let (thread, board) = (t.thread_idx().x, Board::new(t, messages, epoch));
    collect::<K, V, OP>(
        t,
        Items::load::<OP>(t, keys, &values[..keys.len()], room),
        room,
        tile_runs,
        board,
    );
    if thread < WARP as u32 {
        let before = board.look_back::<V, OP>();
        if thread == 0 {
            runs_before.set(before.runs);
            open_before.set(before.open);
        }
    }
    t.sync_threads();

    // The threads are shifted so that each warp stores from a multiple of 32 items on, and so fills
    // whole cache lines.
    let (start, runs) = (runs_before.get() as usize, tile_runs.get());
    let mut index = thread.wrapping_sub((start % WARP) as u32);
    if index == 0 && runs > 0 {
        found::<K, V>(room, 0).value.update(|value| combine::<V, OP>(open_before.get(), value));
    }
    if t.block_idx().x == t.grid_dim().x - 1 && thread == 0 {
        result[0].set(start as u64 + u64::from(runs));
    }
    let (Some(run_keys), Some(run_values)) = (run_keys.get(start..), run_values.get(start..))
    else {
        return;
    };
    let most = (BLOCK * items::<K, V>()).min(run_keys.len()).min(run_values.len());
    let stop = runs.min(most as u32);
    while (index as i32) < stop as i32 {
        // Load all four runs from shared memory before storing the first.
        let (place, mut runs) =
            (|k: usize| index.wrapping_add((k * BLOCK) as u32), [Found::<K, V>::default(); 4]);
        for k in 0..4 {
            if place(k) < stop {
                runs[k] = found(room, place(k)).get();
            }
        }
        for k in 0..4 {
            if place(k) < stop {
                run_keys[place(k) as usize].set(runs[k].key);
                run_values[place(k) as usize].set(runs[k].value);
            }
        }
        index = index.wrapping_add(4 * BLOCK as u32);
    }
}

/// The consecutive items that one thread works on.
struct Items<K, V> {
    keys: [K; MOST_ITEMS],
    values: [V; MOST_ITEMS],
    /// Bit i says that a run ends at item i.
    ends: u32,
}

impl<K: Key, V: Value> Items<K, V> {
    #[inline(always)]
    fn load<const OP: usize>(t: Thread, keys: &[K], values: &[V], room: &[Shared<uint4>]) -> Self {
        let (thread, count) = (t.thread_idx().x, items::<K, V>());
        // From here on, indices count from the start of the tile, so they fit into 32 bits.
        let tile = t.block_idx().x as usize * BLOCK * count;
        let (keys, values) = (&keys[tile..], &values[tile..]);
        let length = keys.len().min(u32::MAX as usize) as u32;
        let (lane, first) = (thread as usize % WARP, thread * count as u32);
        let is_last_lane = thread % WARP as u32 == WARP as u32 - 1;
        let after = first + count as u32;
        let next = if is_last_lane && after < length { keys[after as usize] } else { K::default() };
        // Prefetching a later tile keeps the memory system busy while blocks wait for each other.
        let ahead = first + (AHEAD * BLOCK * count) as u32;
        if thread.is_multiple_of(2) && ahead < length {
            prefetch(&keys[ahead as usize]);
            prefetch(&values[ahead as usize]);
        }

        let mut own = Self { keys: [K::default(); _], values: [identity::<V, OP>(); _], ends: 0 };
        let (warp, stretch) = (thread as usize / WARP, WARP * count);
        if (warp + 1) * stretch <= length as usize
            && let Some(key_lines) = cast(&keys[warp * stretch..][..stretch])
            && let Some(value_lines) = cast(&values[warp * stretch..][..stretch])
        {
            let (dealt_keys, dealt_values) =
                (Deal::new(lane, key_lines), Deal::new(lane, value_lines));
            let (for_keys, for_values) =
                room[warp * 2 * WARP * MOST_VECTORS..].split_at(WARP * MOST_VECTORS);
            dealt_keys.turn(t, for_keys, &mut own.keys[..count]);
            dealt_values.turn(t, for_values, &mut own.values[..count]);
        } else {
            for i in 0..count {
                let place = first + i as u32;
                if place < length {
                    (own.keys[i], own.values[i]) = (keys[place as usize], values[place as usize]);
                }
            }
        }

        let right = t.warp().shuffle_down(own.keys[0], 1);
        let next = if is_last_lane { next } else { right };
        for i in 0..count {
            own.ends |=
                u32::from(own.keys[i] != if i + 1 < count { own.keys[i + 1] } else { next }) << i;
        }
        if after >= length {
            let last = length.checked_sub(first + 1).map(|i| 1 << i);
            own.ends = last.map_or(0, |last: u32| own.ends & (last - 1) | last);
        }
        own
    }
}

/// One lane's part of a coalesced load. A warp reads whole cache lines, so neighbouring vectors
/// land in different lanes. `turn` then exchanges them through shared memory, so that each lane
/// holds consecutive items.
struct Deal {
    vectors: [uint4; MOST_VECTORS],
    /// How many of `vectors` are in use.
    count: usize,
    lane: usize,
}

impl Deal {
    #[inline(always)]
    fn new(lane: usize, lines: &[uint4]) -> Self {
        let mut deal = Self { vectors: [uint4::splat(0); _], count: lines.len() / WARP, lane };
        for i in 0..deal.count {
            deal.vectors[i] = read_once(&lines[i * WARP + lane]);
        }
        deal
    }

    #[inline(always)]
    fn turn<T: Plain>(mut self, t: Thread, passing: &[Shared<uint4>], items: &mut [T]) {
        let in_own_bank = |index: usize| &passing[index ^ (index / 8 % self.count)];
        for i in 0..self.count {
            in_own_bank(i * WARP + self.lane).set(self.vectors[i]);
        }
        t.warp().sync();
        for i in 0..self.count {
            self.vectors[i] = in_own_bank(self.lane * self.count + i).get();
        }
        copy_bits(&self.vectors[..self.count], items);
    }
}

/// An inclusive scan over the first `LANES` lanes of a warp. Each lane gets the number of runs that
/// end in it and in the lanes before it, and the value of the run that is still open after it.
#[inline(always)]
fn scan<V: Value, const OP: usize, const LANES: usize>(
    t: Thread,
    mut runs: u32,
    mut open: V,
) -> (u32, V) {
    for distance in (0..LANES.ilog2()).map(|step| 1 << step) {
        let (runs_before, open_before) =
            (t.warp().shuffle_up(runs, distance), t.warp().shuffle_up(open, distance));
        if t.thread_idx().x % WARP as u32 >= distance {
            open = if runs == 0 { combine::<V, OP>(open_before, open) } else { open };
            runs += runs_before;
        }
    }
    (runs, open)
}

/// Writes the runs that end in this tile into `room`, and posts the tile's count of runs and its
/// open value on the `board`.
#[inline(always)]
fn collect<K: Key, V: Value, const OP: usize>(
    t: Thread,
    Items { keys, values, ends }: Items<K, V>,
    room: &[Shared<uint4>],
    tile_runs: &Shared<u32>,
    board: Board,
) {
    shared!(t, warp_runs: [u32; WARPS], warp_open: [V; WARPS]);
    let (thread, count, nothing) =
        (t.thread_idx().x as usize, items::<K, V>(), identity::<V, OP>());
    let (lane, warp) = (thread % WARP, thread / WARP);

    // Find the number of runs that end before this thread, and the value of the run that is open at
    // its start: first within the warp, and then within the block.
    let mut open = nothing;
    for i in 0..count {
        open = if ends >> i & 1 != 0 { nothing } else { combine::<V, OP>(open, values[i]) };
    }
    let (through, open) = scan::<V, OP, WARP>(t, ends.count_ones(), open);
    if lane == WARP - 1 {
        warp_runs[warp].set(through);
        warp_open[warp].set(open);
    }
    let open = t.warp().shuffle_up(open, 1);
    let (mut runs, mut open) = (through - ends.count_ones(), if lane > 0 { open } else { nothing });
    t.sync_threads();
    let (all_runs, all_open) =
        scan::<V, OP, WARPS>(t, warp_runs[lane % WARPS].get(), warp_open[lane % WARPS].get());
    if warp > 0 {
        let before = t.warp().shuffle(all_open, warp as u32 - 1);
        open = if runs == 0 { combine::<V, OP>(before, open) } else { open };
        runs += t.warp().shuffle(all_runs, warp as u32 - 1);
    }
    if thread == WARPS - 1 {
        board.post(t.block_idx().x, Stretch { runs: all_runs.into(), open: all_open });
        tile_runs.set(all_runs);
    }

    if ends != 0 {
        // `runs` never exceeds this bound. Stating it lets the compiler drop the bounds check for
        // each run.
        runs = runs.min(((BLOCK - 1) * count) as u32);
        for i in 0..count {
            open = combine::<V, OP>(open, values[i]);
            if ends >> i & 1 != 0 {
                found(room, runs).set(Found { key: keys[i], value: open });
                (runs, open) = (runs + 1, nothing);
            }
        }
    }
}
