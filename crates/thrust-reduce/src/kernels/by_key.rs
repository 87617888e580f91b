//! The `reduce_by_key` kernel. A block takes one tile after another. A tile is a fixed number of
//! consecutive items, and the block writes the runs that end in it. A lane is a thread of a warp.
//!
//! Where a tile's runs go depends on all earlier tiles. So that the block need not wait for those, it
//! keeps the runs in shared memory, and writes them out only when it has loaded its next tile.

use cuport_kernel::{
    Flat, Global, Plain, Shared, Thread, cast, cast_cells, copy_bits, kernel, prefetch, read_only,
    shared, uint4,
};

use super::board::{Board, Message};
use super::stretch::{Stretch, WarpTotals};
use super::{BLOCK, BYTES_A_THREAD, MAX, MIN, SUM, TILE_BYTES, WARP, WARPS, combine, identity};
use crate::numbers::{Key, Value};

/// The number of blocks that have to fit on a multiprocessor at once.
const RESIDENT: usize = 4;
/// A warp's part of a tile is this many rows, and each lane has consecutive items in each row. With
/// fewer rows a load is spread over too many cache lines, and with more there are too many shuffles.
const ROWS: usize = 2;
/// The length of a thread's arrays, which suits 4-byte items. With wider items, only the first
/// [`width`] places are used.
const WIDEST: usize = BYTES_A_THREAD / ROWS / 4;
/// One slot of shared memory is skipped after this many runs, so that the lanes use different banks.
const GAP_AFTER: usize = 16;
const TILES_AHEAD: usize = 160;
/// The size of the shared buffer for a tile's runs, in 16-byte vectors.
const ROOM: usize = 2 * TILE_BYTES / 16 * (GAP_AFTER + 1) / GAP_AFTER;

/// The number of items that a lane has in a row.
const fn width<K, V>() -> usize {
    BYTES_A_THREAD
        / ROWS
        / if size_of::<K>() > size_of::<V>() { size_of::<K>() } else { size_of::<V>() }
}

/// The number of items in a tile.
pub(crate) const fn tile_length<K, V>() -> usize {
    BLOCK * ROWS * width::<K, V>()
}

#[derive(Clone, Copy, Default, Flat)]
#[repr(C, align(8))]
struct Found<K, V> {
    key: K,
    value: V,
}

/// The slot in shared memory for the tile's run number `index`.
#[inline(always)]
fn found<K: Key, V: Value>(room: &[Shared<uint4>], index: u32) -> &Shared<Found<K, V>> {
    &cast_cells(room).unwrap()[(index + index / GAP_AFTER as u32) as usize]
}

/// Writes the key and the combined value of each run, and the number of runs to `result[0]`. Runs
/// that do not fit into the outputs are only counted.
///
/// The grid needs at least two blocks. `messages` must have at least the length that `messages_for`
/// gives, and all of them must carry an earlier `epoch`.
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
    shared!(t, room: [uint4; ROOM], drawn: u32, warp_runs: [u32; WARPS], warp_open: [V; WARPS]);
    let values = &values[..keys.len()];
    let tiles = keys.len().div_ceil(tile_length::<K, V>()) as u32;
    let (is_first, board) = (t.thread_idx().x == 0, Board::new(messages, tiles, epoch));
    let totals = WarpTotals { runs: warp_runs, open: warp_open };
    if is_first {
        drawn.set(board.first_ticket());
    }
    t.sync_threads();
    let mut ticket = drawn.get();
    if ticket == 0 {
        let runs = board.add_up::<V, OP>(t, totals);
        return if is_first {
            result[0].set(runs)
        };
    }

    // The ticket of the tile whose runs are in `room`, and their number.
    let (mut kept_ticket, mut kept_runs) = (1, 0);
    while ticket <= tiles {
        let items = Items::<K, V>::load::<OP>(t, ticket - 1, keys, values);
        if kept_runs as usize > tile_length::<K, V>() / 2 {
            fetch_ahead::<K, V, K>(t, ticket, keys);
            fetch_ahead::<K, V, V>(t, ticket, values);
        }
        let (before_rows, of_warp) = items.summed::<OP>(t);
        let [before_warp, of_tile] = of_warp.across_block(t, totals);
        if is_first {
            board.post(ticket, of_tile);
        }
        let before_rows = before_rows.map(|row| before_warp.then(row));
        let start = start_of::<V, OP>(t, board, kept_ticket, kept_runs);
        // The next ticket is drawn after the wait. Otherwise the blocks with later tickets would
        // have to wait too.
        let next = if is_first { board.ticket() } else { 0 };
        write_out::<K, V, OP>(t, room, kept_runs, start, run_keys, run_values);
        if is_first {
            drawn.set(next);
        }
        t.sync_threads();
        (kept_ticket, kept_runs, ticket) = (ticket, of_tile.runs, drawn.get());
        items.keep_runs(before_rows, room);
    }
    t.sync_threads();
    let start = start_of::<V, OP>(t, board, kept_ticket, kept_runs);
    write_out::<K, V, OP>(t, room, kept_runs, start, run_keys, run_values);
}

/// Starts to bring a later tile into the L2 cache. That helps only where blocks spend much of their time on stores.
#[inline(always)]
fn fetch_ahead<K, V, T: Plain>(t: Thread, ticket: u32, items: &[T]) {
    let (own, length) = (t.thread_idx().x as usize * (128 / size_of::<T>()), tile_length::<K, V>());
    if own < length
        && let Some(item) = items.get((ticket as usize + TILES_AHEAD) * length + own)
    {
        prefetch(item);
    }
}

/// What lies before the tile of `ticket`, or `None` if this warp has none of its `runs` to write.
#[inline(always)]
fn start_of<V: Value, const OP: usize>(
    t: Thread,
    board: Board,
    ticket: u32,
    runs: u32,
) -> Option<(u64, V)> {
    let (first, lanes) = (t.thread_idx().x & !(WARP as u32 - 1), WARP as u32);
    (runs > 0 && first < runs + lanes).then(|| board.before::<V, OP>(ticket))
}

/// Copies the first `runs` runs in `room` to the outputs. `start` has the place of the first, and the
/// value that earlier tiles add to it.
#[inline(always)]
fn write_out<K: Key, V: Value, const OP: usize>(
    t: Thread,
    room: &[Shared<uint4>],
    runs: u32,
    start: Option<(u64, V)>,
    run_keys: &[Global<K>],
    run_values: &[Global<V>],
) {
    let Some((start, open)) = start else { return };
    let fitting = (run_keys.len().min(run_values.len()) as u64).saturating_sub(start);
    let stop = u64::from(runs).min(fitting).min(tile_length::<K, V>() as u64) as u32;
    // The threads are shifted so that each warp stores from a multiple of 32 items on, and so fills
    // whole cache lines.
    let mut index = t.thread_idx().x.wrapping_sub(start as u32 % WARP as u32);
    while (index as i32) < stop as i32 {
        if index < stop {
            let Found { key, value } = found::<K, V>(room, index).get();
            let place = start as usize + index as usize;
            run_keys[place].set(key);
            run_values[place].set(if index == 0 { combine::<V, OP>(open, value) } else { value });
        }
        index = index.wrapping_add(BLOCK as u32);
    }
}

/// The items that one thread works on.
struct Items<K, V> {
    keys: [[K; WIDEST]; ROWS],
    values: [[V; WIDEST]; ROWS],
    /// Bit `row * WIDEST + i` says that a run ends at item `i` of that row.
    ends: u32,
}

/// Fills `rows` with this lane's items of a warp's part of a tile, which is given as `vectors`.
#[inline(always)]
fn load_rows<T: Plain>(
    lane: usize,
    vectors: &[uint4],
    rows: &mut [[T; WIDEST]; ROWS],
    width: usize,
) {
    let (each, mut own) = (width * size_of::<T>() / 16, [uint4::splat(0); WIDEST / 4]);
    for row in 0..ROWS {
        for i in 0..each {
            own[i] = read_only(&vectors[(row * WARP + lane) * each + i]);
        }
        copy_bits(&own[..each], &mut rows[row][..width]);
    }
}

impl<K: Key, V: Value> Items<K, V> {
    #[inline(always)]
    fn load<const OP: usize>(t: Thread, tile: u32, keys: &[K], values: &[V]) -> Self {
        let (thread, width) = (t.thread_idx().x as usize, width::<K, V>());
        let (lane, part) = (thread % WARP, ROWS * WARP * width);
        // From here on, indices count from the start of the warp's part of the tile.
        let start = (tile as usize * tile_length::<K, V>() + thread / WARP * part).min(keys.len());
        let (keys, values) = (&keys[start..], &values[start..]);
        let length = keys.len().min(part + 1) as u32;
        // The number of items from this lane's first one in a row on, which may be negative.
        let left = |row: usize| length as i32 - (lane * width) as i32 - (row * WARP * width) as i32;

        let (keys_unset, values_unset) = ([K::default(); WIDEST], [identity::<V, OP>(); WIDEST]);
        let mut own = Self { keys: [keys_unset; ROWS], values: [values_unset; ROWS], ends: 0 };
        if keys.len() >= part
            && let Some(key_vectors) = cast(&keys[..part])
            && let Some(value_vectors) = cast(&values[..part])
        {
            load_rows(lane, key_vectors, &mut own.keys, width);
            load_rows(lane, value_vectors, &mut own.values, width);
        } else {
            let own_start = (lane * width).min(keys.len());
            let (keys, values) = (&keys[own_start..], &values[own_start..]);
            for row in 0..ROWS {
                for i in 0..width {
                    let place = row * WARP * width + i;
                    if place < keys.len() {
                        (own.keys[row][i], own.values[row][i]) = (keys[place], values[place]);
                    }
                }
            }
        }
        let after = if lane == 0 && keys.len() > part { keys[part] } else { K::default() };

        // The last lane's neighbour is the first lane, which offers its key of the next row.
        let mut offered = [after; ROWS];
        for row in 0..ROWS {
            let below = if row + 1 < ROWS { own.keys[row + 1][0] } else { after };
            offered[row] = if lane == 0 { below } else { own.keys[row][0] };
        }
        let neighbours = t.warp().shuffle(offered, ((lane + 1) % WARP) as u32);
        for row in 0..ROWS {
            let mut ends = 0;
            for i in 0..width {
                let next = if i + 1 < width { own.keys[row][i + 1] } else { neighbours[row] };
                ends |= u32::from(own.keys[row][i] != next) << i;
            }
            if length <= part as u32 && left(row) <= width as i32 {
                // The last item ends a run, and nothing after it does.
                let last: u32 = if left(row) > 0 { 1 << (left(row) - 1) } else { 0 };
                ends = ends & (last.max(1) - 1) | last;
            }
            own.ends |= ends << (row * WIDEST);
        }
        own
    }

    #[inline(always)]
    fn is_end(&self, row: usize, i: usize) -> bool {
        self.ends >> (row * WIDEST + i) & 1 != 0
    }

    /// Returns for each row what the warp has before this lane's items. The last lane also gets the
    /// stretch of the whole warp.
    #[inline(always)]
    fn summed<const OP: usize>(&self, t: Thread) -> ([Stretch<V, OP>; ROWS], Stretch<V, OP>) {
        let (empty, lane) = (Stretch::<V, OP>::empty(), t.thread_idx().x as usize % WARP);
        let (mut before, mut through) = ([empty; ROWS], empty);
        for row in 0..ROWS {
            let above = if row > 0 { t.warp().shuffle(through, WARP as u32 - 1) } else { empty };
            let runs = (self.ends >> (row * WIDEST) & ((1 << WIDEST) - 1)).count_ones();
            let mut open = empty.open;
            for i in 0..width::<K, V>() {
                let more = combine::<V, OP>(open, self.values[row][i]);
                open = if self.is_end(row, i) { empty.open } else { more };
            }
            through = above.then(t.warp().scan(Stretch { runs, open }, Stretch::then).own());
            let open = t.warp().shuffle_up(through.open, 1);
            before[row] =
                if lane > 0 { Stretch { runs: through.runs - runs, open } } else { above };
        }
        (before, through)
    }

    /// Puts the runs that end at these items into `room`. `before` has for each row what the tile
    /// has before them.
    #[inline(always)]
    fn keep_runs<const OP: usize>(&self, before: [Stretch<V, OP>; ROWS], room: &[Shared<uint4>]) {
        if self.ends == 0 {
            return;
        }
        for row in 0..ROWS {
            let Stretch { runs, mut open } = before[row];
            // `runs` never exceeds this bound. Stating it lets the compiler drop the bounds check
            // for each run.
            let mut runs = runs.min((tile_length::<K, V>() - width::<K, V>()) as u32);
            for i in 0..width::<K, V>() {
                open = combine::<V, OP>(open, self.values[row][i]);
                if self.is_end(row, i) {
                    found(room, runs).set(Found { key: self.keys[row][i], value: open });
                    (runs, open) = (runs + 1, identity::<V, OP>());
                }
            }
        }
    }
}
