//! Kernels whose PTX `cuport-build` rewrites. Each must still do on a GPU what it does on the CPU.

use cuport_kernel::{Global, Thread, kernel, shared};

/// Its loop is unrolled, and the checks of several passes are made at once.
#[kernel(wrapping)]
pub fn running_sums(
    _: Thread,
    values: &[u32],
    start: i32,
    step: i32,
    count: i32,
    out: &[Global<u32>],
) {
    let mut sum = 0;
    for k in 0..count {
        sum += values[(start + k * step) as usize];
        out[k as usize].set(sum);
    }
}

/// Its checks are made before its first store.
#[kernel(wrapping)]
pub fn neighbours(_: Thread, values: &[u32], at: i32, out: &[Global<u32>]) {
    out[0].set(values[at as usize]);
    out[1].set(values[(at - 2) as usize] + if at > 5 { values[(at + 3) as usize] } else { 0 });
    out[2].set(values[(at + 1) as usize]);
    out[at as usize].set(values[values[at as usize] as usize]);
}

/// Its cells stay in registers if they are different ones.
#[kernel(wrapping)]
pub fn accumulate(_: Thread, places: [u32; 3], weights: &[u32], cells: &[Global<u32>]) {
    let [first, second, third] = places.map(|place| &cells[place as usize]);
    for &weight in weights {
        first.set(first.get() + weight * third.get());
        second.set(second.get() * 3 + 1);
    }
}

/// A load may take the value of an earlier access only if no store in between can have changed it.
#[kernel(wrapping)]
pub fn reload(_: Thread, places: [u32; 3], cells: &[Global<u32>]) {
    let [first, second, third] = places.map(|place| &cells[place as usize]);
    first.set(2);
    let before = cells[first.get() as usize].get();
    second.set(1);
    third.set(before + 10 * cells[first.get() as usize].get() + 100 * first.get());
}

/// Whether its checks can fail depends on the shape of the block.
#[kernel]
pub fn by_own_index(t: Thread, out: &[Global<u32>]) {
    shared!(t, tile: [[u32; 12]; 3]);
    let (x, y) = (t.thread_idx().x as usize, t.thread_idx().y as usize);
    tile[y][x + 2].set(t.rank());
    out[t.rank() as usize].set(tile[y][x + 2].get() + 1);
}

#[kernel]
pub fn truncate(t: Thread, values: &[f32], out: &[Global<[u32; 2]>]) {
    let value = values[t.global_x()];
    out[t.global_x()].set([(value as i32).cast_unsigned(), value as u32]);
}

#[kernel(wrapping)]
pub fn divide(t: Thread, pairs: &[[i32; 2]], out: &[Global<[i32; 4]>]) {
    let [a, b] = pairs[t.global_x()];
    out[t.global_x()].set([
        a / b,
        a % b,
        (a as u32 / b as u32) as i32,
        (i64::from(a) % i64::from(b)) as i32,
    ]);
}

/// It has a stack, whose declarations come right before a check.
#[kernel]
pub fn with_stack(t: Thread, keys: &[u32], out: &[Global<u32>]) {
    let (mut counts, key) = ([0; 40], keys[t.global_x()]);
    keys.iter().for_each(|&key| counts[key as usize] += 1);
    out[t.global_x()].set(counts[key as usize]);
}

/// Its comparisons are made in 32 bits.
#[kernel(wrapping)]
pub fn below(t: Thread, bound: u64, indices: &[[i32; 2]], out: &[Global<[u32; 2]>]) {
    let [a, b] = indices[t.global_x()];
    let flags = [(a as u64) < bound, b as u64 >= bound];
    out[t.global_x()].set([if flags[0] { 3 } else { 5 }, if flags[1] { 7 } else { 9 }]);
}
