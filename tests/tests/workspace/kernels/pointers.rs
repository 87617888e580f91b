//! Checked pointers, allocation, recursion, and arrays that two parameters share.

use cuport_device::Grid;
use cuport_kernel::Ptr;
use cuport_tests::kernels::pointers::*;

use super::written;
use crate::{everywhere, on_device};

#[test]
fn lists_that_one_kernel_allocates_are_followed_by_the_next() {
    everywhere(|gpu| {
        let (mut heap, mut heads) = (gpu.heap(1 << 20).unwrap(), gpu.zeros(32).unwrap());
        make_lists(gpu, Grid::new(2, 16), &mut heap, &mut heads).unwrap();
        let found =
            written(gpu, 32, |out| fold_lists(gpu, Grid::new(2, 16), &mut heap, &heads, out));
        let expected =
            (0..32).map(|last| (1..=last).fold(0, |sum, value| (2 * sum + value) % 1009));
        assert_eq!(found, Vec::from_iter(expected));
    });
}

#[test]
fn a_wild_pointer_and_a_list_without_an_end_are_panics() {
    on_device(|gpu| {
        let (mut heap, mut out) = (gpu.heap(1 << 12).unwrap(), gpu.zeros(1).unwrap());
        let ring = heap.zeros::<Link>(1).unwrap();
        heap.write(ring, &[Link { value: 1, next: ring }]).unwrap();
        for (head, cause) in [
            (ring + 1, "out of bounds"),
            (Ptr::from_bits(1 << 60), "no allocation"),
            (ring, "max_depth"),
        ] {
            let heads = gpu.upload_slice(&[head]).unwrap();
            let error = fold_lists(gpu, Grid::new(1, 1), &mut heap, &heads, &mut out).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    });
}

#[test]
fn one_array_serves_two_parameters_only_if_both_are_cells() {
    everywhere(|gpu| {
        let mut array = gpu.upload_slice(&[1, 0, 0, 0]).unwrap();
        let [mut from, mut to] = [array.aliased().unwrap(); 2];
        double_along(gpu, Grid::new(1, 1), &mut from, &mut to).unwrap();
        let error = copy_first(gpu, Grid::new(1, 1), &from, &mut to).unwrap_err();
        assert!(error.to_string().contains("passed twice"), "{error}");
        assert_eq!(array.download().unwrap(), [1, 2, 4, 8]);
    });
}
