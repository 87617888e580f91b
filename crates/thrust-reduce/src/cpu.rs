//! The pure Rust back end.
#![forbid(unsafe_code)]

use rayon::prelude::*;

use crate::Run;

const CHUNK: usize = 1 << 16;

pub(crate) fn reduce(values: &[i32]) -> i32 {
    let sum = |chunk: &[i32]| chunk.iter().copied().fold(0, i32::wrapping_add);
    values.par_chunks(CHUNK).map(sum).reduce(|| 0, i32::wrapping_add)
}

pub(crate) fn reduce_by_key(keys: &[i32], values: &[i32]) -> Vec<Run> {
    let chunks = keys.par_chunks(CHUNK).zip(values.par_chunks(CHUNK));
    let parts: Vec<Vec<Run>> = chunks
        .map(|(keys, values)| {
            merge(keys.iter().zip(values).map(|(&key, &value)| Run { key, value }))
        })
        .collect();
    // A run may span chunks.
    merge(parts.into_iter().flatten())
}

fn merge(items: impl Iterator<Item = Run>) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for item in items {
        match runs.last_mut() {
            Some(run) if run.key == item.key => run.value = run.value.wrapping_add(item.value),
            _ => runs.push(item),
        }
    }
    runs
}
