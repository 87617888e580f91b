//! The kernel of the example that opens the manual of `cuport-device`.

use cuport_kernel::{DeepCopy, Global, Thread, kernel};

#[derive(DeepCopy)]
#[device(layout = crate::bindings::row)] // struct row { double *arr; int n; };
pub struct Row {
    #[device(len = n)]
    pub arr: Vec<f64>,
}

#[kernel]
pub fn scale(t: Thread, rows: &[Global<Row>], factor: f64) {
    for element in rows.get(t.global_x()).into_iter().flat_map(|row| row.arr.iter()) {
        element.set(element.get() * factor);
    }
}
