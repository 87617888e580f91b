//! The pure Rust back end. Work is cut into chunks of a fixed size, so the order in which floats
//! are added does not depend on the number of threads.

use multiversion::multiversion;
use rayon::prelude::*;

pub(crate) use self::runs::{find_ends, reduce_in_order, write_runs};
use crate::{Operation, Value};

const CHUNK: usize = 1 << 16;
/// The number of items that are combined at once, as the lanes of a SIMD vector.
const LANES: usize = 16;
const STREAMS: usize = 4;

/// Evaluates `$body` with `$operation` as a constant, so that the loops in `$body` do not branch on
/// it.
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

mod runs;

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

/// Combines `values`, reading `STREAMS` parts of the slice side by side. A core prefetches only a
/// short way ahead of each place that it reads, so several places keep more loads in flight.
#[inline(always)]
fn fold_streams<V: Value>(values: &[V], operation: Operation) -> V {
    let length = values.len() / (STREAMS * LANES);
    let (whole, rest) = values.split_at(length * STREAMS * LANES);
    let streams: [_; STREAMS] =
        std::array::from_fn(|k| &whole.as_chunks::<LANES>().0[k * length..][..length]);
    let mut totals = [V::identity(operation); LANES];
    for index in 0..length {
        // Without this barrier, LLVM also vectorises across the iterations of this loop, with
        // gather instructions that are slow on many CPUs.
        std::hint::black_box(());
        for stream in streams {
            totals =
                std::array::from_fn(|lane| totals[lane].combine(stream[index][lane], operation));
        }
    }
    fold(&totals, operation).combine(fold(rest, operation), operation)
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn fold_chunk<V: Value>(values: &[V], operation: Operation) -> V {
    specialised!(operation => fold_streams(values, operation))
}

pub(crate) fn reduce<V: Value>(values: &[V], operation: Operation) -> Option<V> {
    let totals: Vec<V> =
        values.par_chunks(CHUNK).map(|chunk| fold_chunk(chunk, operation)).collect();
    totals.into_iter().reduce(|total, value| total.combine(value, operation))
}
