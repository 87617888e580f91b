//! The cudarc back end.
#![allow(unsafe_code)]

use cuport_device::{Grid, kernels};
use cuport_sample::LayoutFacts;

use crate::{Dummy, Error, Gpu, Row};

#[kernels("arrays")]
// SAFETY: the safe kernels stay within their slices, and within each row's own count.
unsafe extern "C" {
    safe fn fill_array(values: &mut [f64], value: f64);
    safe fn running_totals(rows: &mut [Row]);
    pub(crate) safe fn layouts(facts: &mut LayoutFacts);
    // A `dummy` does not know its length, so these have to be told the truth.
    unsafe fn fill_dummy(dum: ByValue<Dummy>, count: usize, value: f64);
    unsafe fn add_to_dummy(dum: &mut Dummy, count: usize, value: f64);
}

pub(crate) fn fill(gpu: &Gpu, values: &mut [f64], value: f64) -> Result<(), Error> {
    let mut array = gpu.zeros(values.len())?;
    fill_array(gpu, Grid::covering(values.len()), &mut array, value)?;
    array.download().map(|filled| values.copy_from_slice(&filled))
}

pub(crate) fn fill_by_value(gpu: &Gpu, dummy: &mut Dummy, value: f64) -> Result<(), Error> {
    let (count, mut copy) = (dummy.arr.len(), gpu.upload(dummy)?);
    // SAFETY: the copy's array has `count` elements.
    unsafe { fill_dummy(gpu, Grid::covering(count), &mut copy, count, value) }?;
    copy.download().map(|filled| *dummy = filled)
}

pub(crate) fn add(gpu: &Gpu, dummy: &mut Dummy, value: f64) -> Result<(), Error> {
    let (count, mut copy) = (dummy.arr.len(), gpu.upload(dummy)?);
    // SAFETY: the copy's array has `count` elements.
    unsafe { add_to_dummy(gpu, Grid::covering(count), &mut copy, count, value) }?;
    copy.download().map(|changed| *dummy = changed)
}

pub(crate) fn accumulate(gpu: &Gpu, rows: &mut [Row]) -> Result<(), Error> {
    let mut copy = gpu.upload_slice(rows)?;
    running_totals(gpu, Grid::covering(rows.len()), &mut copy)?;
    copy.download().map(|mut totals| rows.swap_with_slice(&mut totals))
}
