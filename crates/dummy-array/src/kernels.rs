//! The structs that own arrays, and the port's kernels.

use cuport_kernel::{DeepCopy, Global, Thread, kernel};

use crate::bindings;

/// The Rust form of `struct dummy`. It owns the array that the C struct points to.
#[derive(Debug, Clone, PartialEq, DeepCopy)]
#[device(layout = bindings::dummy)]
pub struct Dummy {
    /// The array.
    pub arr: Vec<f64>,
}

/// The Rust form of `struct row`. It owns the array, whose length is the C struct's `n`.
#[derive(Debug, Clone, PartialEq, DeepCopy)]
#[device(layout = bindings::row)]
pub struct Row {
    /// The array.
    #[device(len = n)]
    pub arr: Vec<f64>,
}

fn fill(t: Thread, values: &[Global<f64>], value: f64) {
    if let Some(element) = values.get(t.global_x()) {
        element.set(value);
    }
}

#[kernel]
pub(crate) fn fill_array(t: Thread, values: &[Global<f64>], value: f64) {
    fill(t, values, value);
}

#[kernel]
pub(crate) fn fill_dummy(t: Thread, dum: &Global<Dummy>, value: f64) {
    fill(t, &dum.arr, value);
}

#[kernel]
pub(crate) fn add_to_dummy(t: Thread, dum: &Global<Dummy>, value: f64) {
    if let Some(element) = dum.arr.get(t.global_x()) {
        element.update(|old| old + value);
    }
}

/// Each thread turns one row into its running totals.
#[kernel]
pub fn running_totals(t: Thread, rows: &[Global<Row>]) {
    let Some(row) = rows.get(t.global_x()) else { return };
    let arr: &[Global<f64>] = &row.arr;
    for i in 1..arr.len() {
        arr[i].set(arr[i].get() + arr[i - 1].get());
    }
}

cuport_kernel::layouts!(bindings::dummy { arr }, bindings::row { arr, n });
