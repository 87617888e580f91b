//! The pure Rust back end. Work is cut into chunks of a fixed size, so the order in which floats
//! are added does not depend on the number of threads.
#![forbid(unsafe_code)]

use multiversion::multiversion;
use rayon::prelude::*;

use crate::{Key, Operation, Value};

const CHUNK: usize = 1 << 16;
/// Items that are worked on as a vector.
const LANES: usize = 16;

/// Evaluates `$body` with `$operation` as a constant, so that its loops have no cases.
macro_rules! specialised {
    ($operation:ident => $body:expr) => {
        specialised!($operation => $body; Sum, Min, Max)
    };
    ($operation:ident => $body:expr; $($name:ident),*) => {
        match $operation {
            $(Operation::$name => {
                let $operation = Operation::$name;
                $body
            })*
        }
    };
}

#[inline(always)]
fn fold<V: Value>(values: &[V], operation: Operation) -> V {
    let (vectors, rest) = values.as_chunks::<LANES>();
    let mut totals = [V::identity(operation); LANES];
    for vector in vectors {
        totals
            .iter_mut()
            .zip(vector)
            .for_each(|(total, &value)| *total = total.combine(value, operation));
    }
    totals
        .iter()
        .chain(rest)
        .fold(V::identity(operation), |total, &value| total.combine(value, operation))
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn fold_chunk<V: Value>(values: &[V], operation: Operation) -> V {
    specialised!(operation => fold(values, operation))
}

pub(crate) fn reduce<V: Value>(values: &[V], operation: Operation) -> Option<V> {
    let totals: Vec<V> =
        values.par_chunks(CHUNK).map(|chunk| fold_chunk(chunk, operation)).collect();
    totals.into_iter().reduce(|total, value| total.combine(value, operation))
}

/// A chunk's keys, each beside the one that follows it. The very last key is in no chunk.
fn chunks<K: Key>(keys: &[K]) -> impl IndexedParallelIterator<Item = (&[K], &[K])> {
    let next = keys.get(1..).unwrap_or_default();
    keys[..next.len()].par_chunks(CHUNK).zip(next.par_chunks(CHUNK))
}

/// How many runs end in each chunk.
pub(crate) struct Counts {
    ends: Vec<usize>,
    pub(crate) runs: usize,
}

pub(crate) fn count_runs<K: Key>(keys: &[K]) -> Counts {
    let ends = chunks(keys).map(|(keys, next)| {
        keys.iter().zip(next).map(|(a, b)| u32::from(a != b)).sum::<u32>() as usize
    });
    let ends: Vec<usize> = ends.collect();
    Counts { runs: ends.iter().sum::<usize>() + usize::from(!keys.is_empty()), ends }
}

/// The outputs have room for `counts.runs`.
pub(crate) fn write_runs<K: Key, V: Value>(
    keys: &[K],
    values: &[V],
    operation: Operation,
    counts: &Counts,
    run_keys: &mut [K],
    run_values: &mut [V],
) {
    let Some((&last_key, &last_value)) = keys.last().zip(values.last()) else { return };
    let (mut rest_keys, mut rest_values) = (&mut *run_keys, &mut *run_values);
    let outputs: Vec<_> = counts
        .ends
        .iter()
        .filter_map(|&ends| rest_keys.split_off_mut(..ends).zip(rest_values.split_off_mut(..ends)))
        .collect();
    let work = chunks(keys).zip(values.par_chunks(CHUNK)).zip(outputs);
    let open = work.map(|(((keys, next), values), out)| specialised!(operation => chunk(keys, next, values, operation, out)));

    // What is open at the end of a chunk belongs to the next run that ends.
    let (mut carry, mut run) = (V::identity(operation), 0);
    for (open, &ends) in open.collect::<Vec<V>>().into_iter().zip(&counts.ends) {
        if ends > 0 {
            run_values[run] = std::mem::replace(&mut carry, V::identity(operation))
                .combine(run_values[run], operation);
        }
        (carry, run) = (carry.combine(open, operation), run + ends);
    }
    (run_keys[run], run_values[run]) = (last_key, carry.combine(last_value, operation));
}

/// Writes the runs that end here, and returns the value of what follows them.
#[inline(always)]
fn chunk<K: Key, V: Value>(
    keys: &[K],
    next: &[K],
    values: &[V],
    operation: Operation,
    (run_keys, run_values): (&mut [K], &mut [V]),
) -> V {
    if run_keys.len() == keys.len() {
        run_keys.copy_from_slice(keys);
        run_values.copy_from_slice(&values[..keys.len()]);
        return V::identity(operation);
    }
    let (mut open, mut run) = (V::identity(operation), 0);
    let mut items = |keys: &[K], next: &[K], values: &[V]| {
        if keys.iter().zip(next).fold(true, |same, (a, b)| same & (a == b)) {
            open = open.combine(fold(values, operation), operation);
            return;
        }
        // Every item is stored, so that there is no branch on where a run ends.
        for ((&key, &next), &value) in keys.iter().zip(next).zip(values) {
            open = open.combine(value, operation);
            if let Some((to_key, to_value)) = run_keys.get_mut(run).zip(run_values.get_mut(run)) {
                (*to_key, *to_value) = (key, open);
            }
            open = std::hint::select_unpredictable(key == next, open, V::identity(operation));
            run += usize::from(key != next);
        }
    };
    let (keys, next, values) = (
        keys.as_chunks::<LANES>(),
        next.as_chunks::<LANES>(),
        values[..keys.len()].as_chunks::<LANES>(),
    );
    for ((keys, next), values) in keys.0.iter().zip(next.0).zip(values.0) {
        items(keys, next, values);
    }
    items(keys.1, next.1, values.1);
    open
}
