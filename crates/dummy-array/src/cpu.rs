//! The pure Rust back end.
#![forbid(unsafe_code)]

use rayon::prelude::*;

use crate::{Dummy, Row};

const CHUNK: usize = 1 << 14;

pub(crate) fn fill(values: &mut [f64], value: f64) {
    values.par_chunks_mut(CHUNK).for_each(|chunk| chunk.fill(value));
}

pub(crate) fn add(dummy: &mut Dummy, value: f64) {
    dummy.arr.par_iter_mut().with_min_len(CHUNK).for_each(|element| *element += value);
}

pub(crate) fn accumulate(rows: &mut [Row]) {
    rows.par_iter_mut().for_each(|Row { arr }| {
        for i in 1..arr.len() {
            arr[i] += arr[i - 1];
        }
    });
}
