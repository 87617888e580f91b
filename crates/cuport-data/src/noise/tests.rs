use super::{Gauge, Noise, Variation};
use crate::{Criteria, Element, Mismatch, Number, Side};

const FLOAT: Element = Element::Number(Number::Float(4));
const INT: Element = Element::Number(Number::Signed(4));
const COUNT: u32 = 2000;

/// A repeatable number from -1 to 1.
fn random(seed: u32, index: u32) -> f32 {
    let mixed = (u64::from(seed) << 32 | u64::from(index)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as f32 / 8_388_608.0 - 1.0
}

fn floats(value: impl Fn(u32) -> f32) -> Vec<u8> {
    (0..COUNT).flat_map(|index| value(index).to_le_bytes()).collect()
}

fn ints(value: impl Fn(u32) -> u32) -> Vec<u8> {
    (0..COUNT).flat_map(|index| value(index).to_le_bytes()).collect()
}

/// The noise of the runs that `run` makes from the seeds 1 to 4. The seed 0 gives the plain one.
fn measured(element: &Element, variation: usize, run: &dyn Fn(u32) -> Vec<u8>) -> Noise {
    let plain = run(0);
    let mut gauge = Gauge::new(element.clone(), vec![Side::from(&plain[..])]);
    for seed in 1..5 {
        gauge.add(&[run(seed)[..].into()], Variation::ALL[variation]).unwrap();
    }
    gauge.finish()
}

fn agree(element: &Element, noise: &Noise, arrays: [&[u8]; 2]) -> bool {
    Mismatch::between(arrays, element, Criteria { tolerance: None, noise: Some(noise) }).is_none()
}

#[test]
fn further_right_runs_pass_and_small_values_keep_their_digits() {
    let wide = |index: u32| 10_f32.powi(index as i32 % 20 - 10);
    let products = |seed: u32| floats(|index| wide(index) * (1.0 + 1e-6 * random(seed, index)));
    let sums = |seed: u32| floats(|index| random(99, index) + 1e-4 * random(seed, index));
    let mixed = |seed: u32| {
        floats(|i| if i % 2 == 0 { 1e-9 } else { 1e-3 * (random(99, i) + 1e-2 * random(seed, i)) })
    };
    let runs: [&dyn Fn(u32) -> Vec<u8>; 3] = [&products, &sums, &mixed];
    let [of_products, of_sums, of_mixed] = runs.map(|run| {
        let noise = measured(&FLOAT, 6, run);
        assert!((5..60).all(|seed| agree(&FLOAT, &noise, [&run(0), &run(seed)])), "{noise:?}");
        assert!(!noise.is_all_noise);
        noise
    });
    let one_sign = floats(|index| if index == 20 { -wide(index) } else { wide(index) });
    assert!(!agree(&FLOAT, &of_products, [&products(0), &one_sign]));
    assert!(!agree(&FLOAT, &of_sums, [&sums(0), &floats(|index| random(99, index) * 1.01)]));
    let small_signs = floats(|i| if i % 2 == 0 { -1e-9 } else { 1e-3 * random(99, i) });
    assert!(!agree(&FLOAT, &of_mixed, [&mixed(0), &small_signs]));
}

#[test]
fn a_few_jumps_do_not_excuse_the_other_integers() {
    let run = |seed: u32| ints(|index| index + 300 * u32::from(random(seed, index) > 0.995));
    let noise = measured(&INT, 6, &run);
    assert!((5..60).all(|seed| agree(&INT, &noise, [&run(0), &run(seed)])), "{noise:?}");
    assert!(!agree(&INT, &noise, [&run(0), &ints(|index| index + u32::from(index % 10 == 0))]));
}

#[test]
fn items_may_move_only_within_the_ranges_in_which_they_were_seen_to() {
    let run = |seed: u32| ints(|index| index / 500 * 500 + (index + 37 * seed) % 500);
    let noise = measured(&INT, 0, &run);
    assert_eq!((noise.unordered.len(), noise.parts.len()), (4, 0));
    assert!(agree(&INT, &noise, [&run(0), &run(9)]));
    assert!(!agree(&INT, &noise, [&run(0), &ints(|index| COUNT - 1 - index)]));
    // The same shuffle is no excuse if rounding has caused it.
    assert!(measured(&INT, 6, &run).unordered.is_empty());
}

#[test]
fn a_result_whose_every_digit_varies_is_all_noise() {
    let noise = measured(&FLOAT, 6, &|seed| floats(|index| 1e-7 * random(seed, index)));
    assert!(noise.is_all_noise);
    assert_eq!(measured(&FLOAT, 6, &|_| floats(|_| 0.0)), Noise::default());
}
