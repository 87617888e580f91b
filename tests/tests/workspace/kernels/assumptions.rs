//! What Rust promises holds on every back end, also where PTX promises less.

use cuport_device::{Flat, Gpu, Grid};
use cuport_finding::FindingKind;
use cuport_kernel::{Float, float2, uint4};
use cuport_tests::kernels::assumptions::*;

use super::written;
use crate::{emulated, everywhere};

/// Launches the endless kernel number `which` on an array of two, and returns the array afterwards.
fn endless(gpu: &Gpu, which: u32, i: usize) -> Option<Vec<u32>> {
    let (grid, mut out) = (Grid::new(1, 1), gpu.zeros(2).unwrap());
    let ended = match which {
        0 => endless_halving(gpu, grid, &mut out, i, 1000),
        1 => endless_empty(gpu, grid, &mut out, i),
        2 => endless_storing(gpu, grid, &mut out, i, 155, &mut gpu.upload(&0).unwrap()),
        _ => endless_counting(gpu, grid, &mut out, i, 4),
    };
    ended.and_then(|()| out.download()).ok()
}

#[test]
fn a_loop_that_may_be_endless_ends_when_it_should() {
    everywhere(|gpu| (0..4).for_each(|which| assert_eq!(endless(gpu, which, 1).unwrap(), [0, 1])));
}

macro_rules! never_ends {
    ($($name:ident = $which:literal),*) => {$(
        #[test]
        fn $name() {
            // The kernel is launched only on the emulator, because a real GPU would hang.
            let launch = |gpu: &Gpu| {
                assert!(!gpu.name().unwrap().contains("emulat") || endless(gpu, $which, 1 << 30).is_none());
            };
            let Some(report) = emulated(launch) else { return };
            assert_eq!(Vec::from_iter(report.findings.iter().map(|it| it.kind)), [FindingKind::NoProgress]);
        }
    )*};
}

never_ends!(
    an_endless_loop_never_stores = 0,
    an_empty_loop_never_stores = 1,
    a_loop_with_a_store_never_ends = 2
);

/// The bits of each number, with all NaNs made the same.
fn bits<T: Float, const N: usize>(numbers: [T; N]) -> [u64; N] {
    numbers.map(|x| if x.to_f64().is_nan() { u64::MAX } else { x.to_f64().to_bits() })
}

fn check_remainders<T: Float + Flat + std::ops::Rem<Output = T>>(
    gpu: &Gpu,
    launch: impl Fn(Grid, &cuport_device::Device<[[T; 2]]>) -> Vec<[T; 6]>,
) {
    let numbers =
        [5.5, -6.0, 0.1, 1e10, -3e38, 1e300, 1e-40, 0.0, -0.0, f64::INFINITY, f64::NAN].map(T::of);
    let pairs = Vec::from_iter(numbers.iter().flat_map(|&x| numbers.map(|y| [x, y])));
    let found = launch(Grid::new(1, pairs.len() as u32), &gpu.upload_slice(&pairs).unwrap());
    for ([x, y], found) in pairs.into_iter().zip(found) {
        let of = T::of;
        let expected = [x % y, x % of(3.0), x % of(0.25), x % of(-2.0), of(1.0) % y, -(y % x)];
        let (x, y) = (x.to_f64(), y.to_f64());
        assert_eq!(bits(found), bits(expected), "{x:e} and {y:e} give {found:?}");
    }
}

#[test]
fn the_remainder_of_floats_is_exact() {
    everywhere(|gpu| {
        check_remainders(gpu, |grid, pairs| {
            written(gpu, 121, |out| remainders::<f32>(gpu, grid, pairs, out))
        });
        check_remainders(gpu, |grid, pairs| {
            written(gpu, 121, |out| remainders::<f64>(gpu, grid, pairs, out))
        });
        let numbers = Vec::from_iter((0..256).map(|i| u32::MAX - i * 1_000_003));
        let (there, table) = (gpu.upload_slice(&numbers).unwrap(), Vec::from_iter(0..=255));
        let found = written(gpu, 256, |out| {
            index_by_remainder(gpu, Grid::new(1, 256), &there, &gpu.upload_slice(&table)?, out)
        });
        assert!(numbers.iter().map(|&n| ((n as f32 % 3.0).to_bits() >> 23) as u8).eq(found));
    });
}

#[test]
fn the_sign_of_a_nan_is_changed_like_any_other() {
    everywhere(|gpu| {
        let nan = gpu.upload_slice(&[f64::from_bits(0xfff8_0000_0000_0123)]).unwrap();
        let found = written(gpu, 1, |out| signs::<f64>(gpu, Grid::new(1, 1), &nan, out))[0];
        assert_eq!(
            found.map(|x| x.to_bits().rotate_left(16)),
            [0x123_7ff8, 0x123_7ff8, 0x123_fff8]
        );
        let nan = gpu.upload_slice(&[f32::from_bits(0xffc0_0123)]).unwrap();
        let found = written(gpu, 1, |out| signs::<f32>(gpu, Grid::new(1, 1), &nan, out))[0];
        assert_eq!(found.map(f32::to_bits), [0x7fc0_0123, 0x7fc0_0123, 0xffc0_0123]);
    });
}

#[test]
fn casts_shifts_and_overflows_give_what_rust_defines() {
    let floats = [f64::NAN, f64::INFINITY, -1e300, -1.5, 300.7, 3e9, 1e19];
    let integers = [i32::MIN, i32::MAX, -1, 0, 1, 32, 100];
    let expected = floats.iter().zip(integers).flat_map(|(&x, a)| integers.map(|b| edges(x, a, b)));
    everywhere(|gpu| {
        let found = written(gpu, 49, |out| {
            let (floats, integers) = (gpu.upload_slice(&floats)?, gpu.upload_slice(&integers)?);
            each_edge(gpu, Grid::new(7, 7), &floats, &integers, out)
        });
        assert_eq!(found, Vec::from_iter(expected.clone()));
    });
}

#[test]
fn a_signal_is_whole() {
    everywhere(|gpu| {
        let mut wide = gpu.upload(&uint4::splat(0)).unwrap();
        let mut pair = gpu.upload(&float2::splat(0.0)).unwrap();
        let mut torn = gpu.upload(&0).unwrap();
        whole_signals(gpu, Grid::new(4, 1), &mut wide, &mut pair, 2000, &mut torn).unwrap();
        assert_eq!((torn.download().unwrap(), wide.download().unwrap()), (0, uint4::splat(2000)));
    });
}

#[test]
fn each_kind_of_variable_has_its_alignment() {
    everywhere(|gpu| {
        let mut out = gpu.upload(&[1; 4]).unwrap();
        addresses(gpu, Grid::new(1, 1), &gpu.upload(&Line(0)).unwrap(), &mut out).unwrap();
        assert_eq!(out.download().unwrap().map(|address| address % 256), [0; 4], "{gpu:?}");
    });
}

#[test]
fn a_function_is_not_taken_for_one_of_the_same_name_in_core() {
    everywhere(|gpu| {
        assert_eq!(written(gpu, 2, |out| same_names(gpu, Grid::new(1, 1), out, 6, 7)), [42, 13])
    });
}
