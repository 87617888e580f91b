//! Derives a tolerance from a first run. It allows for rounding, but is tight enough that a zero
//! cannot pass for any non-zero value of that run.

use cuport_data::Tolerance;

use super::masks::{self, Mask};
use crate::compare::FLOAT;
use crate::execute::Executed;

/// The absolute and the relative tolerance, as exponents of ten. The absolute one is `None` if it
/// is to be zero, and the whole result is `None` if the run has no floats.
fn exponents(real: &Executed, masks: &[Mask]) -> Option<(Option<i32>, i32)> {
    let floats = Vec::from_iter(
        real.summaries.iter().map(|summary| summary.floats).filter(|floats| floats.count > 0),
    );
    let is_double = !floats.is_empty() && floats.iter().all(|floats| !floats.has_single);
    let text = masks::applied(masks, &masks::text(&real.output));
    // For each printed float: its absolute value, and the value of a 1 in its last digit.
    let printed = Vec::from_iter(FLOAT.find_iter(&text).filter_map(|number| {
        let (mantissa, exponent) =
            number.as_str().split_once(['e', 'E']).unwrap_or((number.as_str(), "0"));
        let decimals = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
        Some((
            number.as_str().parse::<f64>().ok()?.abs(),
            10_f64.powi(exponent.parse::<i32>().ok()?.saturating_sub(decimals)),
        ))
    }));
    if floats.is_empty() && printed.is_empty() {
        return None;
    }
    let relative = if is_double { -10 } else { -5 };
    // A result near zero carries the rounding error of the larger values that it was computed from,
    // so the absolute tolerance follows the mean size of the data.
    let of_data = floats
        .iter()
        .map(|floats| (floats.size() * 10_f64.powi(relative)).min(floats.smallest / 10.0));
    let of_text = printed.iter().map(|&(size, unit)| (2.0 * unit).min(size / 1e3));
    let least = of_data.chain(of_text).filter(|bound| bound.is_normal()).reduce(f64::min);
    Some((least.map(|least| least.log10().floor() as i32), relative))
}

pub(super) fn derived(real: &Executed, masks: &[Mask]) -> Tolerance {
    let power = |exponent: i32| 10_f64.powi(exponent);
    exponents(real, masks).map_or(Tolerance::default(), |(absolute, relative)| {
        Tolerance::new(absolute.map_or(0.0, power), power(relative))
    })
}

/// The `tolerance` entry of `matrix.toml`, or nothing if the run has no floats.
pub(super) fn lines(real: &Executed, masks: &[Mask]) -> String {
    let Some((absolute, relative)) = exponents(real, masks) else { return String::new() };
    let absolute = absolute.map_or("0".into(), |exponent| format!("1e{exponent}"));
    format!(
        "# A GPU and a CPU round differently. This is derived from the values of the first run.\n\
         tolerance = {{ absolute = {absolute}, relative = 1e{relative} }}\n"
    )
}
