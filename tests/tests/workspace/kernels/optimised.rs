//! The rewritten PTX against the CPU, which runs the kernels as rustc has compiled them.

use cuport_device::{Device, Error, Gpu, Grid};
use cuport_tests::kernels::optimised::*;

use super::written;
use crate::{everywhere, on_device};

/// Asserts that a GPU leaves the same in 40 cells as the CPU, and panics in the same way. Returns whether they do panic.
fn agree(gpu: &Gpu, launch: impl Fn(&Gpu, &mut Device<[u32]>) -> Result<(), Error>) -> bool {
    let [expected, found] = [&Gpu::cpu(), gpu].map(|gpu| {
        let mut cells = gpu.upload_slice(&Vec::from_iter(5..45)).unwrap();
        let panic = launch(gpu, &mut cells).err().map(|error| error.to_string());
        (panic, cells.download().unwrap())
    });
    assert_eq!(found, expected);
    expected.0.is_some()
}

fn one() -> Grid {
    Grid::new(1, 1)
}

#[test]
fn a_thread_does_all_that_comes_before_the_check_that_fails() {
    on_device(|gpu| {
        let (values, mut panics) = (Vec::from_iter((0..45).map(|i| i * 7 % 50)), 0);
        for (start, step) in [(0, 1), (20, 1), (30, -1), (3, 4), (44, 0), (1, i32::MAX), (-1, 1)] {
            for count in [-1, 0, 1, 11, 12, 13, 25, 26, 40, 41] {
                panics += u32::from(agree(gpu, |gpu, out| {
                    running_sums(gpu, one(), &gpu.upload_slice(&values)?, start, step, count, out)
                }));
            }
        }
        assert_eq!(panics, 28);
        for keys in [&[3, 39, 3][..], &[3, 40], &[]] {
            assert_eq!(
                agree(gpu, |gpu, out| with_stack(gpu, one(), &gpu.upload_slice(keys)?, out)),
                keys.len() < 3
            );
        }
        let panics = (-1..47).filter(|&at| {
            agree(gpu, |gpu, out| neighbours(gpu, one(), &gpu.upload_slice(&values)?, at, out))
        });
        assert_eq!(
            Vec::from_iter(panics),
            [-1, 0, 1, 7, 14, 21, 28, 35, 40, 41, 42, 43, 44, 45, 46]
        );
    });
}

#[test]
fn cells_that_are_the_same_are_not_kept_apart() {
    on_device(|gpu| {
        for places in (0..27).map(|all| [all % 3, all / 3 % 3, all / 9]) {
            assert!(!agree(gpu, |gpu, cells| reload(gpu, one(), places, cells)));
            for count in [0, 1, 2, 30] {
                let weights = Vec::from_iter(2..2 + count);
                assert!(!agree(gpu, |gpu, cells| accumulate(
                    gpu,
                    one(),
                    places,
                    &gpu.upload_slice(&weights)?,
                    cells
                )));
            }
        }
    });
}

#[test]
fn a_block_that_is_too_large_for_an_array_panics() {
    // A kernel is compiled for the first three shapes that a `Gpu` sees, and then for any.
    let shapes = [[10, 3], [11, 1], [1, 4], [4, 2], [11, 1], [10, 1], [11, 3], [2, 4]];
    everywhere(|gpu| {
        for [x, y] in shapes {
            let outcome =
                by_own_index(gpu, Grid::new_2d([1, 1], [x, y]), &mut gpu.zeros(64).unwrap());
            let expected = [
                (x > 10, "the len is 12 but the index is 12"),
                (y > 3, "the len is 3 but the index is 3"),
            ];
            match expected.iter().find(|it| it.0) {
                Some((_, message)) => assert!(outcome.unwrap_err().to_string().ends_with(message)),
                None => outcome.unwrap(),
            }
        }
    });
}

#[test]
fn casts_saturate_and_divisions_wrap() {
    let values = [
        f32::NAN,
        f32::INFINITY,
        -f32::INFINITY,
        -0.9,
        -1.5,
        2.9,
        2.2e9,
        -2.2e9,
        4.3e9,
        2_147_483_648.0,
    ];
    let edges = [i32::MIN, -7, -1, 1, 2, 7, i32::MAX];
    let pairs = Vec::from_iter(edges.iter().flat_map(|&a| edges.map(|b| [a, b])));
    everywhere(|gpu| {
        let found = written(gpu, 10, |out| {
            truncate(gpu, Grid::new(1, 10), &gpu.upload_slice(&values)?, out)
        });
        assert_eq!(found, values.map(|it| [it as i32 as u32, it as u32]));
        let found =
            written(gpu, 49, |out| divide(gpu, Grid::new(1, 49), &gpu.upload_slice(&pairs)?, out));
        for (&[a, b], found) in pairs.iter().zip(found) {
            assert_eq!(
                found,
                [
                    a.wrapping_div(b),
                    a.wrapping_rem(b),
                    (a as u32 / b as u32) as i32,
                    a.wrapping_rem(b)
                ]
            );
        }
        let by_zero =
            divide(gpu, one(), &gpu.upload_slice(&[[1, 0]]).unwrap(), &mut gpu.zeros(1).unwrap());
        assert!(by_zero.unwrap_err().to_string().ends_with("attempt to divide by zero"));
    });
}

#[test]
fn a_negative_index_is_a_huge_one_against_every_bound() {
    let indices = [i32::MIN, -20, -1, 0, 1, 40, i32::MAX].map(|it| [it, it]);
    on_device(|gpu| {
        for bound in [0, 1, 40, (1 << 31) - 1, 1 << 31, (1 << 32) + 1, 1 << 63, !15, u64::MAX] {
            let found = written(gpu, 7, |out| {
                below(gpu, Grid::new(1, 7), bound, &gpu.upload_slice(&indices)?, out)
            });
            assert_eq!(
                found,
                indices.map(|[it, _]| if (it as u64) < bound { [3, 9] } else { [5, 7] }),
                "{bound}"
            );
        }
    });
}
