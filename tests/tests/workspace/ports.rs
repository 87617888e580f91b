//! The ports' libraries against plain references, on inputs that the matrix does not make.

use std::fmt::Debug;

use cuport_device::Gpu;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use thrust_reduce::{Key, Operation, Reducer, Value};
use vec3_tree::{Body, Model, Settings, Vec3};

use crate::on_device;

pub(crate) fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let result = TestRunner::new(config).run(&strategy, |value| {
        let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| test(value)));
        ended.map_err(|_| TestCaseError::fail("it panicked"))
    });
    result.unwrap();
}

/// Runs `test` on the CPU, and on the emulator.
fn on_both(test: impl Fn(Option<&Gpu>)) {
    on_device(|gpu| [None, Some(gpu)].into_iter().for_each(&test));
}

fn reduces<K: Key + Debug, V: Value + PartialEq + Debug>(
    port: &thrust_reduce::Port,
    items: &[(i32, i32)],
    key: fn(i32) -> K,
    value: fn(i32) -> V,
) {
    let (keys, values): (Vec<K>, Vec<V>) =
        items.iter().map(|item| (key(item.0), value(item.1))).unzip();
    for (operation, combine) in [
        (Operation::Sum, i32::wrapping_add as fn(i32, i32) -> i32),
        (Operation::Min, i32::min),
        (Operation::Max, i32::max),
    ] {
        let total =
            |items: &[(i32, i32)]| items.iter().map(|item| item.1).reduce(combine).map(value);
        let runs =
            items.chunk_by(|a, b| a.0 == b.0).map(|run| (key(run[0].0), total(run).unwrap()));
        let found = port.reduce_by_key(&keys, &values, operation).unwrap();
        assert!((found.keys, found.values) == runs.unzip(), "{operation:?}");
        assert_eq!(port.reduce(&values, operation).unwrap(), total(items));
    }
}

#[test]
fn reductions_match_a_sequential_one_for_every_type() {
    on_both(|gpu| {
        let port = thrust_reduce::Port::new(gpu);
        let length =
            prop_oneof![4 => 1..4_usize, 4 => 1..3000_usize, 2 => Just(4096), 1 => Just(140_000)];
        check(12, vec((-2..2_i32, length, 0..64_i32, any::<bool>()), 0..6), |stretches| {
            let stretch = |&(key, length, value, distinct): &(i32, usize, i32, bool)| {
                (0..length as i32).map(move |i| (key + i * i32::from(distinct), (value ^ i) % 16))
            };
            let items: Vec<(i32, i32)> = stretches.iter().flat_map(stretch).collect();
            let signed: Vec<(i32, i32)> =
                items.iter().map(|&(key, value)| (key, value - 9)).collect();
            reduces(&port, &signed, |k| k, |v| v);
            reduces(&port, &signed, |k| i64::from(k) << 32, |v| v as f32);
            reduces(&port, &signed, |k| k as u32, f64::from);
            reduces(&port, &signed, |k| k as u64, |v| i64::from(v) << 20);
            reduces(&port, &items, |k| k, |v| v as u32);
            reduces(&port, &items, i64::from, |v| (v as u64) << 33);
        });
    });
}

/// The CPU back end picks its method by the density of runs, and works in chunks of 65,536 items.
#[test]
fn runs_of_every_density_reduce_on_the_cpu() {
    let port = thrust_reduce::Port::new(None);
    let alone = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for mean in [1, 2, 15, 70, 900] {
        for count in [64, 65, 66, 65_536, 65_537, 131_100] {
            let (mut random, mut key) = (cuport_sample::Random::new(mean + count), 0);
            let item = |_| {
                key += i32::from(random.below(mean) == 0);
                (key, random.below(99) as i32 - 50)
            };
            let items: Vec<(i32, i32)> = (0..count).map(item).collect();
            reduces(&port, &items, |k| k, |v| v);
            reduces(&port, &items, |k| i64::from(k) << 32, f64::from);

            // A single thread takes a separate code path, which must add floats in the same order.
            let (keys, values): (Vec<i32>, Vec<f32>) =
                items.iter().map(|&(k, v)| (k, v as f32 / 7.0)).unzip();
            let mut runs = (vec![0; keys.len()], vec![0.0; keys.len()]);
            let into = || {
                port.reduce_by_key_into(&keys, &values, Operation::Sum, &mut runs.0, &mut runs.1)
            };
            let found = alone.install(into).unwrap();
            let right = port.reduce_by_key(&keys, &values, Operation::Sum).unwrap();
            assert!(runs.0[..found] == right.keys && runs.1[..found] == right.values);
        }
    }
}

#[test]
fn the_kernels_give_the_same_results_on_the_cpu() {
    on_device(|gpu| {
        let keys: Vec<i32> = (0..300_000).map(|i| if i < 200_000 { i / 7 } else { -1 }).collect();
        let values: Vec<f32> = (0..300_000).map(|i| 1.0 / (1 + i % 1000) as f32).collect();
        let bodies = Model::Plummer.bodies::<f64>(1500, 3);
        let [there, here] = [gpu, &Gpu::cpu()].map(|gpu| {
            let port = thrust_reduce::Port::new(Some(gpu));
            let settings = Settings { theta: 0.5, eps: 0.01, dt: 0.0 };
            let fields =
                vec3_tree::Port::new(Some(gpu)).load(&bodies, settings).unwrap().fields().unwrap();
            (
                port.reduce_by_key(&keys, &values, Operation::Sum).unwrap(),
                port.reduce(&values, Operation::Sum).unwrap(),
                fields,
            )
        });
        assert!(there.0 == here.0 && there.1 == here.1);
        assert!(
            there.2.iter().zip(here.2).all(|(a, b)| (a.potential / b.potential - 1.0).abs() < 1e-6)
        );
    });
}

/// A tile holds 2,048 items, so there are more tiles than blocks, and the long run spans several of
/// the batches in which the tiles' counts are added up.
#[test]
fn runs_and_their_count_carry_across_many_tiles() {
    on_device(|gpu| {
        let keys: Vec<i64> = (0..2_700_000)
            .map(|i| if (5000..2_600_000).contains(&i) { -1 } else { i / 9 })
            .collect();
        let values: Vec<i64> = (0..keys.len() as i64).collect();
        let runs =
            |gpu| thrust_reduce::Port::new(gpu).reduce_by_key(&keys, &values, Operation::Sum);
        assert!(runs(Some(gpu)).unwrap() == runs(None).unwrap());
    });
}

#[test]
fn a_reducer_takes_unaligned_views_and_reports_a_lack_of_room() {
    on_device(|gpu| {
        let mut reducer = Reducer::new(gpu).unwrap();
        let items = gpu.upload_slice(&(0..9000).map(|i| i / 3000).collect::<Vec<i32>>()).unwrap();
        let (mut keys, mut values) = (gpu.zeros(2).unwrap(), gpu.zeros(2).unwrap());
        let error = reducer
            .reduce_by_key(&items, &items, Operation::Sum, &mut keys, &mut values)
            .unwrap_err();
        assert!(error.to_string().contains("3 runs, but room for 2"));
        let tail = items.view().slice(3001..);
        assert_eq!(
            reducer.reduce_by_key(&tail, &tail, Operation::Sum, &mut keys, &mut values).unwrap(),
            2
        );
        assert_eq!(values.download().unwrap(), [2999, 6000]);
    });
}

#[test]
fn rows_of_any_length_get_their_running_totals() {
    let port = dummy_array::Port::new(None);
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
    on_both(forces_match);
}

fn forces_match(gpu: Option<&Gpu>) {
    let port = vec3_tree::Port::new(gpu);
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
fn awkward_systems_get_the_same_forces_on_both_back_ends() {
    on_device(|gpu| {
        let plummer = Model::Plummer.bodies::<f32>(17_000, 2);
        let moved = |count: usize, place: fn(usize, Vec3<f32>) -> Vec3<f32>| -> Vec<Body<f32>> {
            plummer[..count]
                .iter()
                .enumerate()
                .map(|(i, body)| Body { position: place(i, body.position), ..*body })
                .collect()
        };
        let systems = [
            (moved(17_000, |_, at| at), 1.0),
            (moved(3000, |_, _| Vec3::new(1.0, 2.0, 3.0)), 0.5),
            (moved(900, |i, at| if i % 100 == 0 { at * 1e14 } else { at }), 0.5),
            // Bodies ever closer together make a deep tree, with more nodes than are allocated at
            // first.
            (
                moved(200, |i, _| {
                    Vec3::new(0.5_f32.powi(i as i32 % 16), 0.0, 0.5_f32.powi(i as i32 / 16))
                }),
                0.5,
            ),
        ];
        for ((bodies, theta), eps) in systems.into_iter().zip([0.01, 0.0, 0.01, 0.01]) {
            let fields = |gpu| {
                vec3_tree::Port::new(gpu)
                    .load(&bodies, Settings { theta, eps, dt: 0.0 })
                    .unwrap()
                    .fields()
                    .unwrap()
            };
            for (a, b) in fields(None).into_iter().zip(fields(Some(gpu))) {
                assert!(
                    (a.potential - b.potential).abs() <= 1e-3 * a.potential.abs() + 1e-20,
                    "{a:?} {b:?}"
                );
            }
        }
    });
}

#[test]
fn the_units_of_a_system_do_not_change_its_motion() {
    on_both(|gpu| {
        let run =
            |length: f32, mass: f32| {
                let speed = (mass / length).sqrt();
                let mut bodies = Model::Plummer.bodies::<f32>(300, 3);
                for body in &mut bodies {
                    (body.mass, body.position, body.velocity) =
                        (body.mass * mass, body.position * length, body.velocity * speed);
                }
                let [eps, dt] = [length / 64.0, length / speed / 64.0].map(f64::from);
                let fields =
                    vec3_tree::Port::new(gpu).run(&mut bodies, Settings { theta: 0.5, eps, dt }, 2);
                let ends = bodies.iter().zip(fields.unwrap());
                Vec::from_iter(ends.map(|(body, field)| {
                    (body.position.x / length, field.potential / (speed * speed))
                }))
            };
        let usual = run(1.0, 1.0);
        for [length, mass] in [[70, 100], [-70, -100], [80, 0]] {
            for (a, b) in usual.iter().zip(run(2_f32.powi(length), 2_f32.powi(mass))) {
                assert!(
                    (a.0 - b.0).abs() < 1e-5 && (a.1 / b.1 - 1.0).abs() < 1e-5,
                    "{length}: {a:?} {b:?}"
                );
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
    let port = vec3_tree::Port::new(None);
    for side in [-1.0, 1.0] {
        port.run(&mut bodies, settings, 500).unwrap();
        assert!((bodies[0].position - at(side).position).norm2() < 1e-7, "{bodies:?}");
    }
}

#[test]
fn bad_arguments_are_errors() {
    let message = thrust_reduce::Port::new(None)
        .reduce_by_key::<i32, i32>(&[1], &[], Operation::Sum)
        .unwrap_err();
    assert!(message.to_string().contains("1 keys but 0 values"));

    let shift = struct_copy::float3 { x: 0.0, y: 0.0, z: 0.0 };
    let input = struct_copy::InputStruct { mirror: 0, scale: 1.0, shift, step: 0 };
    assert!(struct_copy::Port::new(None).transform(&mut [], &mut [input]).is_err());

    let port = vec3_tree::Port::new(None);
    for (mass, x, theta) in
        [(-1.0, 0.0, 0.5), (1.0, f32::NAN, 0.5), (1.0, 0.0, f64::NAN), (1.0, 0.0, 2.0)]
    {
        let body = Body { mass, position: Vec3::new(x, 0.0, 0.0), velocity: Vec3::zero() };
        assert!(port.run(&mut [body], Settings { theta, eps: 0.0, dt: 0.1 }, 1).is_err());
    }
}
