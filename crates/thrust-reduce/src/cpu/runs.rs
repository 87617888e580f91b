//! `reduce_by_key` on the CPU. One pass over the keys finds where runs end, and one pass over the
//! values writes the runs. A run is open while its end has not been reached.

use std::hint::select_unpredictable;
use std::ops::Range;

use multiversion::multiversion;
use rayon::prelude::*;

use super::{CHUNK, fold};
use crate::{Key, Operation, Value};

/// The number of items in a group. One `u64` has a bit for each, which is set if a run ends there.
const GROUP: usize = 64;
/// How many groups ahead `fetch` prefetches.
const AHEAD: usize = 16;
/// If at most this many runs end in a group, each is combined on its own with vector instructions.
const FEW: usize = 4;

/// Prefetches the group at `index + AHEAD`, because the hardware's own prefetching comes too late.
#[inline(always)]
fn fetch<T>(groups: &[[T; GROUP]], index: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(group) = groups.get(index + AHEAD) {
        group.iter().step_by(64 / size_of::<T>()).for_each(safe_arch::prefetch_t0);
    }
}

/// Where each run ends, except for the last run. With this, the second pass need not read the keys
/// inside a run again.
pub(crate) struct Ends {
    /// For each chunk: the number of runs that end in it, and a bit for each item that ends a run.
    chunks: Vec<(usize, Vec<u64>)>,
    pub(crate) runs: usize,
}

#[multiversion(targets("x86_64+avx2+popcnt"))]
fn find_in_chunk<K: Key>(keys: &[K], next: &[K]) -> (usize, Vec<u64>) {
    #[inline(always)]
    fn differing<K: Key>(keys: &[K], next: &[K]) -> u64 {
        let mut bytes = [0; GROUP];
        for ((byte, a), b) in bytes.iter_mut().zip(keys).zip(next) {
            *byte = u8::from(a != b);
        }
        // The multiplication gathers the lowest bit of each of the eight bytes into the top byte.
        let packed =
            |eight| (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        u64::from_le_bytes(std::array::from_fn(|i| packed(bytes.as_chunks().0[i])))
    }
    let (keys, last_keys) = keys.as_chunks::<GROUP>();
    let (next, last_next) = next.as_chunks::<GROUP>();
    let mut bits = vec![differing(last_keys, last_next); keys.len() + 1];
    for (index, (own, next)) in keys.iter().zip(next).enumerate() {
        fetch(keys, index);
        bits[index] = differing(own, next);
    }
    (bits.iter().map(|bits| bits.count_ones() as usize).sum(), bits)
}

pub(crate) fn find_ends<K: Key>(keys: &[K]) -> Ends {
    let next = keys.get(1..).unwrap_or_default();
    let pairs = keys[..next.len()].par_chunks(CHUNK).zip(next.par_chunks(CHUNK));
    let chunks: Vec<(usize, Vec<u64>)> =
        pairs.map(|(keys, next)| find_in_chunk(keys, next)).collect();
    let runs = chunks.iter().map(|(count, _)| count).sum::<usize>() + usize::from(!keys.is_empty());
    Ends { chunks, runs }
}

/// Writes the key and the combined value of each run. `run_keys` and `run_values` must have room
/// for `ends.runs` items.
pub(crate) fn write_runs<K: Key, V: Value>(
    keys: &[K],
    values: &[V],
    operation: Operation,
    ends: &Ends,
    run_keys: &mut [K],
    run_values: &mut [V],
) {
    let Some(((&last_key, keys), (&last_value, values))) =
        keys.split_last().zip(values.split_last())
    else {
        return;
    };
    let (mut rest_keys, mut rest_values) = (&mut *run_keys, &mut *run_values);
    let outputs: Vec<_> = ends
        .chunks
        .iter()
        .filter_map(|&(count, _)| {
            rest_keys.split_off_mut(..count).zip(rest_values.split_off_mut(..count))
        })
        .collect();
    let work = (keys.par_chunks(CHUNK), values.par_chunks(CHUNK), &ends.chunks, outputs);
    let open = work.into_par_iter().map(|(keys, values, (_, bits), (run_keys, run_values))| {
        write_chunk(keys, values, bits, operation, run_keys, run_values)
    });

    let (mut carry, mut run) = (V::identity(operation), 0);
    for (open, &(count, _)) in open.collect::<Vec<V>>().into_iter().zip(&ends.chunks) {
        carry = join(carry, &mut run_values[run..][..count], open, operation);
        run += count;
    }
    (run_keys[run], run_values[run]) = (last_key, carry.combine(last_value, operation));
}

/// Does both passes on one chunk before the next, so that the second pass finds the keys in the
/// cache. This suits a single thread. The outputs must have room for every item. Returns the number
/// of runs.
pub(crate) fn reduce_in_order<K: Key, V: Value>(
    keys: &[K],
    values: &[V],
    operation: Operation,
    run_keys: &mut [K],
    run_values: &mut [V],
) -> usize {
    let Some(last) = keys.len().checked_sub(1) else { return 0 };
    let (mut carry, mut run) = (V::identity(operation), 0);
    for start in (0..last).step_by(CHUNK) {
        let end = last.min(start + CHUNK);
        let (count, bits) = find_in_chunk(&keys[start..end], &keys[start + 1..=end]);
        let own_keys = &mut run_keys[run..][..count];
        let own_values = &mut run_values[run..][..count];
        let (keys, values) = (&keys[start..end], &values[start..end]);
        let open = write_chunk(keys, values, &bits, operation, own_keys, own_values);
        carry = join(carry, own_values, open, operation);
        run += count;
    }
    (run_keys[run], run_values[run]) = (keys[last], carry.combine(values[last], operation));
    run + 1
}

/// Combines `carry`, the value of the run that earlier chunks left open, into the first run that
/// ends in this chunk. `open` is the value of the items after the chunk's last run end. Returns the
/// carry for the next chunk.
fn join<V: Value>(mut carry: V, run_values: &mut [V], open: V, operation: Operation) -> V {
    if let Some(first) = run_values.first_mut() {
        *first = std::mem::replace(&mut carry, V::identity(operation)).combine(*first, operation);
    }
    carry.combine(open, operation)
}

/// Writes the runs that end in this chunk, and returns the combined value of the items after the
/// last of them.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn write_chunk<K: Key, V: Value>(
    keys: &[K],
    values: &[V],
    bits: &[u64],
    operation: Operation,
    run_keys: &mut [K],
    run_values: &mut [V],
) -> V {
    if run_keys.len() == keys.len() {
        run_keys.copy_from_slice(keys);
        run_values.copy_from_slice(values);
        return V::identity(operation);
    }
    let mut writer = Writer { run_keys, run_values, open: V::identity(operation) };
    let (keys, last_keys) = keys.as_chunks::<GROUP>();
    let (values, last_values) = values.as_chunks::<GROUP>();
    specialised!(operation => for index in 0..keys.len() {
        fetch(values, index);
        if bits.get(index + AHEAD) != Some(&0) {
            fetch(keys, index);
        }
        writer.take(&keys[index], &values[index], bits[index], operation);
    });
    writer.take(last_keys, last_values, bits[keys.len()], operation);
    writer.open
}

struct Writer<'a, K, V> {
    run_keys: &'a mut [K],
    run_values: &'a mut [V],
    open: V,
}

impl<K: Key, V: Value> Writer<'_, K, V> {
    /// Processes at most one group of items. `bits` has a bit set for each item that ends a run.
    #[inline(always)]
    fn take(&mut self, keys: &[K], values: &[V], mut bits: u64, operation: Operation) {
        let (count, identity) = (bits.count_ones() as usize, V::identity(operation));
        if count == 0 {
            self.open = self.open.combine(fold(values, operation), operation);
            return;
        }
        let run_keys = self.run_keys.split_off_mut(..count).unwrap_or_default();
        let run_values = self.run_values.split_off_mut(..count).unwrap_or_default();
        if count <= FEW {
            let mut start = 0;
            for (key, value) in run_keys.iter_mut().zip(run_values) {
                let end = bits.trailing_zeros() as i32;
                let open = std::mem::replace(&mut self.open, identity);
                *key = keys[end as usize];
                *value = open.combine(fold_within(values, start..end + 1, operation), operation);
                (start, bits) = (end + 1, bits & (bits - 1));
            }
            self.open = fold_within(values, start..GROUP as i32, operation);
            return;
        }
        // Store the value of the run so far for every item, so that no branch depends on where runs
        // end.
        let (mut so_far, mut rest) = ([identity; GROUP], bits);
        for (so_far, &value) in so_far.iter_mut().zip(values) {
            *so_far = self.open.combine(value, operation);
            self.open = select_unpredictable(rest & 1 == 0, *so_far, identity);
            rest >>= 1;
        }
        for (key, value) in run_keys.iter_mut().zip(run_values) {
            let end = bits.trailing_zeros() as usize % GROUP;
            (*key, *value, bits) = (keys[end], so_far[end], bits & (bits - 1));
        }
    }
}

/// Combines the `values` in `range`. It visits the whole group and masks the other values out,
/// which is faster than a loop of unknown length.
#[inline(always)]
fn fold_within<V: Value>(values: &[V], range: Range<i32>, operation: Operation) -> V {
    let mut kept = [V::identity(operation); GROUP];
    for ((kept, &value), i) in kept.iter_mut().zip(values).zip(0..) {
        *kept = select_unpredictable((i >= range.start) & (i < range.end), value, *kept);
    }
    fold(&kept, operation)
}
