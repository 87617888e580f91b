//! The functions on floats, against those of `std`.

use std::process::Command;

use cuport_device::Grid;
use cuport_tests::exact_functions;
use cuport_tests::kernels::maths::*;

use super::written;
use crate::{everywhere, on_device};

fn inputs() -> Vec<f64> {
    (1..=96).map(|i| f64::from(i) / 32.0).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, x: f64) {
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance * expected.abs().max(1.0),
            "function {index} of {x}: {found}, not {expected}"
        );
    }
}

#[test]
fn exact_functions_are_within_a_few_roundings() {
    everywhere(|gpu| {
        let mut singles = gpu.zeros(96).unwrap();
        let doubles = written(gpu, 96, |doubles| {
            exact(gpu, Grid::new(1, 96), &gpu.upload_slice(&inputs())?, &mut singles, doubles)
        });
        for ((x, singles), doubles) in
            inputs().into_iter().zip(singles.download().unwrap()).zip(doubles)
        {
            assert_close(&doubles, &exact_functions!(x), 4.0 * f64::EPSILON, x);
            assert_close(
                &singles.map(f64::from),
                &exact_functions!(x as f32).map(f64::from),
                4.0 * f64::from(f32::EPSILON),
                x,
            );
        }
    });
}

#[test]
fn the_commonest_functions_are_right_at_the_edges() {
    let edges = [
        0.0,
        1e-320,
        1e-40,
        1e-9,
        1.0,
        87.5,
        88.7,
        103.0,
        709.7,
        744.0,
        1e5,
        1e9,
        1e30,
        1e300,
        f64::INFINITY,
        f64::NAN,
    ];
    let inputs = Vec::from_iter(edges.into_iter().flat_map(|x| [x, -x]));
    everywhere(|gpu| {
        let found = written(gpu, 32, |out| {
            elementary(gpu, Grid::new(1, 32), &gpu.upload_slice(&inputs)?, out)
        });
        for (&x, found) in inputs.iter().zip(found) {
            let y = x as f32;
            let is_near = |a: i64, b: i64| a.abs_diff(b) <= 2;
            for (found, exact) in found.into_iter().zip([x.exp(), x.ln(), x.sin(), x.cos()]) {
                assert!(
                    is_near(found.to_bits() as i64, exact.to_bits() as i64)
                        || found.is_nan() && exact.is_nan(),
                    "{x}: {found}, not {exact}"
                );
            }
            for (&found, exact) in found[4..].iter().zip([y.exp(), y.ln(), y.sin(), y.cos()]) {
                assert!(
                    is_near((found as f32).to_bits().into(), exact.to_bits().into())
                        || found.is_nan() && exact.is_nan(),
                    "{y}: {found}, not {exact}"
                );
            }
        }
    });
}

#[test]
fn fast_functions_are_close() {
    everywhere(|gpu| {
        let (there, grid) = (gpu.upload_slice(&inputs()).unwrap(), Grid::new(1, 96));
        let singles = written(gpu, 96, |out| fast::<f32>(gpu, grid, &there, out));
        let doubles = written(gpu, 96, |out| fast::<f64>(gpu, grid, &there, out));
        for ((x, singles), doubles) in inputs().into_iter().zip(singles).zip(doubles) {
            let root = x.sqrt().recip();
            let expected = [
                root,
                x / 0.75,
                x.sin(),
                x.cos(),
                (x / 4.0).tan(),
                x.exp(),
                x.exp2(),
                x.ln(),
                x.log2(),
                x.powf(0.75),
                root,
                x % 0.75,
                1.0,
                x,
            ];
            assert_close(&singles.map(f64::from), &expected, 2e-6, x);
            assert_close(&doubles, &expected, 1e-14, x);
        }
    });
}

/// The CPU's output is the reference, because there `std` does the formatting.
#[test]
fn a_gpu_prints_what_the_cpu_prints() {
    on_device(|_| {
        let [cpu, gpu] = [&[][..], &["gpu"]].map(|arguments| {
            let output =
                Command::new(env!("CARGO_BIN_EXE_printing")).args(arguments).output().unwrap();
            String::from_utf8(output.stdout).unwrap()
        });
        assert_eq!(gpu, cpu);
        assert!(
            cpu.starts_with("before\nblock ")
                && cpu.contains("None\nbefore\n")
                && cpu.ends_with("None\nafter\n"),
            "{cpu}"
        );
    });
}
