//! How far apart two numbers are, and how large numbers of a kind are.

/// How far apart two floats are. A NaN is as good as any other NaN.
pub(crate) fn distance(expected: f64, found: f64) -> f64 {
    // `min` gives its other operand for a NaN.
    let is_same = expected == found || (expected.is_nan() && found.is_nan());
    if is_same { 0.0 } else { (expected - found).abs().min(WILD) }
}

/// The geometric mean of the sizes of the ordinary floats among `values`, which one huge value
/// cannot sway. It is zero if there are none.
pub(crate) fn typical(values: impl IntoIterator<Item = f64>) -> f64 {
    // The bits of a float are nearly its logarithm.
    let bits = values.into_iter().filter(|value| value.is_normal()).map(|it| it.abs().to_bits());
    let (sum, count) = bits.fold((0, 0), |(sum, count), bits| (sum + u128::from(bits), count + 1));
    f64::from_bits(sum.checked_div(count).unwrap_or(0) as u64)
}

/// The distance between a finite number and one that is not. No finite distance is larger.
pub(crate) const WILD: f64 = 1e300;
