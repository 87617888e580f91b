//! The ports' libraries against plain references, on inputs that the matrix does not make.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use vec3_tree::{Body, Settings, Vec3};

pub(crate) fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let result = TestRunner::new(config).run(&strategy, |value| {
        test(value);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn reductions_match_a_sequential_sum() {
    let port = thrust_reduce::Port::new(None).unwrap();
    let length = prop_oneof![1..4_usize, 1..3000_usize, Just(70_000)];
    check(24, vec((-2..2_i32, length, any::<i32>()), 0..6), |stretches| {
        let items = stretches
            .iter()
            .flat_map(|&(key, length, value)| (0..length as i32).map(move |i| (key, value ^ i)));
        let items: Vec<(i32, i32)> = items.collect();
        let sum =
            |items: &[(i32, i32)]| items.iter().fold(0_i32, |sum, item| sum.wrapping_add(item.1));
        let runs = items
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| thrust_reduce::Run { key: run[0].0, value: sum(run) });
        let (keys, values): (Vec<i32>, Vec<i32>) = items.iter().copied().unzip();
        assert_eq!(port.reduce(&values).unwrap(), sum(&items));
        assert_eq!(port.reduce_by_key(&keys, &values).unwrap(), runs.collect::<Vec<_>>());
    });
}

#[test]
fn rows_of_any_length_get_their_running_totals() {
    let port = dummy_array::Port::new(None).unwrap();
    check(24, vec(0..40_u32, 0..40), |lengths| {
        let rows = |value: fn(f64) -> f64| -> Vec<_> {
            lengths
                .iter()
                .map(|&n| dummy_array::Row { arr: (1..=n).map(|i| value(i.into())).collect() })
                .collect()
        };
        let mut found = rows(|i| i);
        port.accumulate(&mut found).unwrap();
        assert_eq!(found, rows(|i| i * (i + 1.0) / 2.0));
    });
}

#[test]
fn tree_forces_match_a_direct_sum() {
    let port = vec3_tree::Port::new(None).unwrap();
    let coordinate = || prop_oneof![20 => -1.0..1.0, 4 => Just(0.5), 1 => -1e9..1e9];
    let body =
        (prop_oneof![9 => 0.1..1.0, 1 => Just(0.0)], coordinate(), coordinate(), coordinate());
    let body = body.prop_map(|(mass, x, y, z)| Body::<f64> {
        mass,
        position: Vec3::new(x, y, z),
        velocity: Vec3::zero(),
    });
    check(16, vec(body, 0..200), |mut bodies| {
        for (theta, bound) in [(0.0, 1e-13), (0.3, 0.02)] {
            let fields = port.run(&mut bodies, Settings { theta, eps: 0.01, dt: 0.0 }, 0).unwrap();
            for (body, field) in bodies.iter().zip(fields) {
                let pulls = bodies.iter().map(|other| {
                    let towards = other.position - body.position;
                    towards * (other.mass * (towards.norm2() + 1e-4).powf(-1.5))
                });
                let scale: f64 = pulls.clone().map(|pull| pull.norm2().sqrt()).sum();
                let error = pulls.fold(field.acceleration, |rest, pull| rest - pull).norm2().sqrt();
                assert!(error <= bound * scale, "theta {theta}: {error} of {scale}");
            }
        }
    });
}

#[test]
fn a_circular_orbit_closes() {
    let at = |side: f64| Body {
        mass: 2.0,
        position: Vec3::new(side, 0.0, 0.0),
        velocity: Vec3::new(0.0, side * 0.5_f64.sqrt(), 0.0),
    };
    let mut bodies = [at(1.0), at(-1.0)];
    let settings =
        Settings { theta: 0.5, eps: 0.0, dt: std::f64::consts::TAU * 2_f64.sqrt() / 1000.0 };
    let port = vec3_tree::Port::new(None).unwrap();
    for side in [-1.0, 1.0] {
        port.run(&mut bodies, settings, 500).unwrap();
        assert!((bodies[0].position - at(side).position).norm2() < 1e-7, "{bodies:?}");
    }
}

#[test]
fn bad_arguments_are_errors() {
    let message = thrust_reduce::Port::new(None).unwrap().reduce_by_key(&[1], &[]).unwrap_err();
    assert!(message.to_string().contains("1 keys but 0 values"));

    let shift = struct_copy::float3 { x: 0.0, y: 0.0, z: 0.0 };
    let input = struct_copy::InputStruct { mirror: 0, scale: 1.0, shift, step: 0 };
    assert!(struct_copy::Port::new(None).unwrap().transform(&mut [], &mut [input]).is_err());

    let port = vec3_tree::Port::new(None).unwrap();
    for (mass, x, theta) in
        [(-1.0, 0.0, 0.5), (1.0, f32::NAN, 0.5), (1.0, 0.0, f64::NAN), (1.0, 0.0, 2.0)]
    {
        let body = Body { mass, position: Vec3::new(x, 0.0, 0.0), velocity: Vec3::zero() };
        assert!(port.run(&mut [body], Settings { theta, eps: 0.0, dt: 0.1 }, 1).is_err());
    }
}
