//! Runs a program with other roundings and another order of atomics, to measure its noise.

use std::env;
use std::sync::LazyLock;

use cuport_data::VARIATION_VARIABLE;
use cuport_ptx::Jitter;

use super::libraries::{Element, Value};

/// NVIDIA's libraries add up in the type of their data, in an order of their own. Their results are
/// taken to be off by this many epsilons of the typical result.
const LIBRARY_EPSILONS: f64 = 16.0;

pub(crate) static JITTER: LazyLock<Jitter> = LazyLock::new(|| {
    let index = env::var(VARIATION_VARIABLE).ok().and_then(|index| index.parse().ok());
    index.and_then(cuport_replay::jitter).unwrap_or_default()
});

/// Moves the results of a library routine, unless they are all exact.
pub(crate) fn disturb(values: &mut [Value], element: Element) {
    let is_exact =
        |value: &Value| [value.re, value.im].iter().all(|&it| f64::from(it as f32) == it);
    if JITTER.ulps == 0 || values.iter().all(is_exact) {
        return;
    }
    let epsilon = if element.is_double { f64::EPSILON } else { f32::EPSILON.into() };
    let squares: f64 = values.iter().map(Value::norm_sqr).filter(|it| it.is_finite()).sum();
    let step = LIBRARY_EPSILONS
        * epsilon
        * f64::from(JITTER.ulps)
        * (squares / values.len() as f64).sqrt();
    for part in values.iter_mut().flat_map(|value| [&mut value.re, &mut value.im]) {
        *part += if JITTER.coin(part.to_bits()) { step } else { -step };
    }
}
