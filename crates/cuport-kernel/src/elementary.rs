//! The commonest elementary functions, in the form that suits a GPU: with fused multiply-adds, and
//! without a branch on which the threads of a warp would part. Each is within two units of the last
//! place, as CUDA's own are. The polynomials are Chebyshev fits.

use core::f64::consts::{FRAC_2_PI, LN_2, LOG2_E};

use crate::Float;
use crate::machine::Native;

/// Evaluates the polynomial whose `coefficients` start with the highest.
#[inline(always)]
fn polynomial<T: Float, const N: usize>(x: T, coefficients: [f64; N]) -> T {
    let (mut sum, mut index) = (T::of(coefficients[0]), 1);
    while index < N {
        sum = sum.mul_add(x, T::of(coefficients[index]));
        index += 1;
    }
    sum
}

/// A sum with one of these is a whole number, which is also in the sum's lowest bits.
const ROUNDER_32: f32 = (3 << 22) as f32;
const ROUNDER_64: f64 = (3_u64 << 51) as f64;

#[inline(always)]
pub(crate) fn exp_32(x: f32) -> f32 {
    const HIGH: f32 = LOG2_E as f32;
    const LOW: f32 = (LOG2_E - HIGH as f64) as f32;
    // Beyond the limits, the rest grows until the product overflows or underflows.
    #[allow(clippy::manual_clamp)] // A NaN has to become a number.
    let rounded = (x * HIGH).max(-126.0).min(126.0) + ROUNDER_32;
    let rest = x.native_fma(LOW, x.native_fma(HIGH, ROUNDER_32 - rounded));
    rest.normal_exp2() * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

#[inline(always)]
pub(crate) fn exp_64(x: f64) -> f64 {
    #[rustfmt::skip]
    const SERIES: [f64; 12] = [
        2.510038549551032e-8, 2.7620088445409746e-7, 2.7557268459997064e-6, 2.4801521295954376e-5,
        1.9841269863053618e-4, 1.3888888917213717e-3, 8.333333333330062e-3, 4.166666666662413e-2,
        0.16666666666666669, 0.5000000000000001, 1.0, 1.0,
    ];
    let rounded = x.native_fma(LOG2_E, ROUNDER_64);
    let (whole, power) = (rounded - ROUNDER_64, rounded.to_bits() as i32);
    let near_one =
        polynomial(whole.native_fma(-2.3190468138462996e-17, whole.native_fma(-LN_2, x)), SERIES);
    let scaled = |x: f64, power: i32| {
        let high = ((x.to_bits() >> 32) as u32).wrapping_add((power as u32) << 20);
        f64::from_bits(u64::from(high) << 32 | x.to_bits() & 0xffff_ffff)
    };
    match x.abs() {
        ..708.0 => scaled(near_one, power),
        ..746.0 => scaled(near_one, power >> 1) * scaled(1.0, power - (power >> 1)),
        _ if x < 0.0 => 0.0,
        _ => x + f64::INFINITY,
    }
}

#[inline(always)]
pub(crate) fn ln_32(x: f32) -> f32 {
    #[rustfmt::skip]
    const SERIES: [f64; 9] = [
        -0.07902744, 0.126223198, -0.129981838, 0.14214496, -0.16641281, 0.20001045, -0.25000306, 0.3333333, -0.5,
    ];
    let is_subnormal = x < f32::MIN_POSITIVE;
    let bits = if is_subnormal { x * (1 << 23) as f32 } else { x }.to_bits();
    // This leaves a factor between the roots of a half and of two.
    let exponent = bits.wrapping_sub(core::f32::consts::FRAC_1_SQRT_2.to_bits()) & 0xff80_0000;
    let rest = f32::from_bits(bits.wrapping_sub(exponent)) - 1.0;
    let power = (exponent as i32 as f32)
        .native_fma(1.0 / (1 << 23) as f32, if is_subnormal { -23.0 } else { 0.0 });
    let finite =
        power.native_fma(LN_2 as f32, (polynomial(rest, SERIES) * rest).native_fma(rest, rest));
    let other = if x == 0.0 {
        f32::NEG_INFINITY
    } else if x < 0.0 {
        f32::NAN
    } else {
        x
    };
    if bits.wrapping_sub(1) < f32::MAX.to_bits() { finite } else { other }
}

macro_rules! sines {
    ($($name:ident $type:ident, $rounder:ident, $limit:literal, $quarter:expr, $sine:expr, $cosine:expr;)*) => {$(
        /// The sine of `x` plus `quarters` of a turn, which is 0 or 1.
        #[inline(always)]
        pub(crate) fn $name(x: $type, quarters: u32) -> $type {
            #[cold]
            #[inline(never)]
            fn of_large(x: $type, quarters: u32) -> $type {
                if quarters == 0 { libm::Libm::<$type>::sin(x) } else { libm::Libm::<$type>::cos(x) }
            }

            if x.abs() > $limit {
                return of_large(x, quarters);
            }
            let rounded = x.native_fma(FRAC_2_PI as $type, $rounder);
            let (whole, quarters) = (rounded - $rounder, (rounded.to_bits() as u32).wrapping_add(quarters));
            let [high, middle, low]: [$type; 3] = $quarter;
            let rest = whole.native_fma(-low, whole.native_fma(-middle, whole.native_fma(-high, x)));
            let square = rest * rest;
            let (series, first) = match quarters & 1 {
                0 => (polynomial(square, $sine), rest),
                _ => (polynomial(square, $cosine), 1.0),
            };
            // A zero keeps its sign.
            let size = if x == 0.0 && quarters & 1 == 0 { x } else { (series * first).native_fma(square, first) };
            if quarters & 2 == 0 { size } else { -size }
        }
    )*};
}

sines! {
    sin_32 f32, ROUNDER_32, 1e5, [core::f32::consts::FRAC_PI_2, -4.371139e-8, -1.7151245e-15],
        [2.7243781e-6, -1.9840039e-4, 8.333332e-3, -0.16666667],
        [2.4457043e-5, -1.3887537e-3, 4.166665e-2, -0.5];
    sin_64 f64, ROUNDER_64, 1e9, [core::f64::consts::FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33],
        [-7.585486485235938e-13, 1.6058510875319195e-10, -2.505210610025599e-8, 2.7557319218954762e-6,
            -1.9841269841264567e-4, 8.333333333333331e-3, -0.16666666666666666],
        [-1.1365942454032322e-11, 2.0875851505773207e-9, -2.755731534181856e-7, 2.4801587293040553e-5,
            -1.3888888888879927e-3, 4.166666666666663e-2, -0.5];
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Special values, and numbers of every size and of both signs.
    fn numbers() -> impl Iterator<Item = f64> {
        let special = [
            0.0,
            1.0,
            88.7,
            88.8,
            103.9,
            708.5,
            709.78,
            709.8,
            745.1,
            745.2,
            f64::INFINITY,
            f64::NAN,
        ];
        let sizes = (0..40_000).map(|step| libm::exp2(f64::from(step) * 0.00701 - 150.0));
        let even = (0..40_000).map(|step| f64::from(step) * 0.01873);
        let quarters = (1..2000).map(|count| f64::from(count * 31) * core::f64::consts::FRAC_PI_2);
        special.into_iter().chain(sizes).chain(even).chain(quarters).flat_map(|x| [x, -x])
    }

    #[test]
    fn each_is_within_two_units_of_the_last_place() {
        for x in numbers() {
            let (narrow, wide) = (x as f32, f64::from(x as f32));
            for (got, right) in [
                (exp_32(narrow), libm::exp(wide)),
                (ln_32(narrow), libm::log(wide)),
                (sin_32(narrow, 0), libm::sin(wide)),
                (sin_32(narrow, 1), libm::cos(wide)),
            ] {
                let is_near = got.to_bits().abs_diff((right as f32).to_bits()) <= 2;
                assert!(
                    is_near || (got.is_nan() && right.is_nan()),
                    "{x:e}: {got:e} for {right:e}"
                );
            }
            for (got, right) in [
                (exp_64(x), libm::exp(x)),
                (sin_64(x, 0), libm::sin(x)),
                (sin_64(x, 1), libm::cos(x)),
            ] {
                let is_near = got.to_bits().abs_diff(right.to_bits()) <= 2;
                assert!(
                    is_near || (got.is_nan() && right.is_nan()),
                    "{x:e}: {got:e} for {right:e}"
                );
            }
        }
    }
}
