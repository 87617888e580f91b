//! Maths on `f32` and `f64`, which `core` lacks.

use core::fmt::{Debug, Display};
use core::ops::Neg;

use libm::Libm;

use crate::Number;
use crate::machine::Native;

/// Passes the macro `$then` the list of the methods that come from `libm`. Each entry has the
/// method's name, which is the one in `std` where `std` has it, and then its name in `libm`.
macro_rules! from_libm {
    ($then:ident!($($start:tt)*)) => {
        $then! {
            $($start)*
            exp2() = exp2; exp_m1() = expm1; ln_1p() = log1p; log2() = log2;
            log10() = log10; powf(power) = pow; cbrt() = cbrt; hypot(other) = hypot;
            tan() = tan; asin() = asin; acos() = acos; atan() = atan;
            atan2(other) = atan2; sinh() = sinh; cosh() = cosh; tanh() = tanh; asinh() = asinh;
            acosh() = acosh; atanh() = atanh; round() = round; fmod(divisor) = fmod; erf() = erf;
            erfc() = erfc; lgamma() = lgamma; tgamma() = tgamma;
        }
    };
}

macro_rules! declared {
    ($($name:ident($($operand:ident)?) = $c:ident;)*) => {$(
        #[doc = concat!("C's `", stringify!($c), "`.")]
        fn $name(self $(, $operand: Self)?) -> Self;
    )*};
}

macro_rules! defined {
    ($($name:ident($($operand:ident)?) = $c:ident;)*) => {$(
        #[inline]
        fn $name(self $(, $operand: Self)?) -> Self {
            Libm::<Self>::$c(self $(, $operand)?)
        }
    )*};
}

macro_rules! provided {
    ($($(#[$about:meta])* $name:ident($x:ident $(, $operand:ident)*) = $body:expr;)*) => {$(
        $(#[$about])*
        #[inline(always)]
        fn $name(self $(, $operand: Self)*) -> Self {
            let $x = self;
            $body
        }
    )*};
}

/// `f32` or `f64`, for generic kernels and for the fast functions.
///
/// On a GPU, which has no `std`, this trait supplies the float methods of `std`, and needs no
/// import. The `fast_` methods are the hardware's approximations for `f32`. They are good to about
/// six digits. `fast_rsqrt`, `fast_sin` and `fast_cos` take a subnormal number as zero.
/// For `f64`, and on the CPU, they use the precise functions, except that a GPU's `fast_rsqrt` of an
/// `f64` may be off in the last bit or two.
pub trait Float: Number + Native + Debug + Display + Neg<Output = Self> {
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;

    /// The nearest value to `value`.
    fn of(value: f64) -> Self;
    /// The same value as an `f64`.
    fn to_f64(self) -> f64;

    /// Whether it is neither infinite nor NaN.
    fn is_finite(self) -> bool;
    /// The least number that is greater than this one.
    fn next_up(self) -> Self;

    declared! {
        abs() = fabs; min(other) = fmin; max(other) = fmax; copysign(sign) = copysign;
    }
    from_libm!(declared!());

    provided! {
        /// C's `exp`.
        exp(x) = x.native_exp();
        /// C's `log`.
        ln(x) = x.native_ln();
        /// C's `sin`.
        sin(x) = x.native_sine(0);
        /// C's `cos`.
        cos(x) = x.native_sine(1);
        /// The square root, rounded once.
        sqrt(x) = x.native_sqrt();
        /// `self * factor + term`, rounded once. Rust never fuses the two by itself.
        mul_add(x, factor, term) = x.native_fma(factor, term);
        /// C's `floor`.
        floor(x) = x.native_floor();
        /// C's `ceil`.
        ceil(x) = -(-x).native_floor();
        /// C's `trunc`.
        trunc(x) = x.abs().native_floor().copysign(x);
        /// C's `rint`.
        round_ties_even(x) = x.native_rint();
        /// The fractional part, `self - self.trunc()`.
        fract(x) = x - x.trunc();
        /// The logarithm to `base`.
        log(x, base) = x.ln() / base.ln();
        /// One over the square root.
        rsqrt(x) = Self::ONE / x.sqrt();
        /// `rsqrtf`: as `fast_rsqrt`, but right for a subnormal number too.
        approximate_rsqrt(x) = {
            let scale = Self::of(if x.abs() < Self::of(f32::MIN_POSITIVE.into()) { 4096.0 } else { 1.0 });
            (x * scale * scale).fast_rsqrt() * scale
        };
        /// `rsqrtf` under `-ftz=true`.
        fast_rsqrt(x) = x.native_rsqrt().unwrap_or_else(|| x.rsqrt());
        /// `__fdividef`.
        fast_div(x, divisor) = x.native_div(divisor).unwrap_or_else(|| x / divisor);
        /// `__sinf`, which is for angles within a turn of zero.
        fast_sin(x) = x.native_sin().unwrap_or_else(|| x.sin());
        /// `__cosf`, which is for angles within a turn of zero.
        fast_cos(x) = x.native_cos().unwrap_or_else(|| x.cos());
        /// `__tanf`.
        fast_tan(x) = x.fast_sin().fast_div(x.fast_cos());
        /// A fast `exp2`.
        fast_exp2(x) = x.native_exp2().unwrap_or_else(|| x.exp2());
        /// `__log2f`.
        fast_log2(x) = x.native_log2().unwrap_or_else(|| x.log2());
        /// `__expf`.
        fast_exp(x) = (x * Self::of(core::f64::consts::LOG2_E)).native_exp2().unwrap_or_else(|| x.exp());
        /// `__logf`.
        fast_ln(x) = x.native_log2().map_or_else(|| x.ln(), |log| log * Self::of(core::f64::consts::LN_2));
        /// `__powf`, which is for a base above zero.
        fast_powf(x, power) = x.native_log2().map_or_else(|| x.powf(power), |log| (log * power).fast_exp2());
    }

    /// C's `frexp`: splits the number into a fraction whose magnitude is from 0.5 to 1, and the
    /// exponent of the power of two that the fraction has to be multiplied by.
    #[inline]
    fn frexp(self) -> (Self, i32) {
        // The `frexp` of `libm` is recursive, and a kernel must not recurse.
        if self == Self::ZERO || !self.is_finite() {
            return (self, 0);
        }
        let shift = if self.to_f64().abs() < f64::MIN_POSITIVE { 60 } else { 0 };
        let bits = (self.to_f64() * (1_u64 << shift) as f64).to_bits();
        let fraction = f64::from_bits(bits & !(0x7ff << 52) | 0x3fe << 52);
        (Self::of(fraction), (bits >> 52 & 0x7ff) as i32 - 0x3fe - shift)
    }

    /// C's `ldexp`: the number times two to this power, rounded once.
    fn ldexp(self, power: i32) -> Self;

    /// The sine and the cosine.
    #[inline]
    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    /// Raises the number to an integer power, by repeated squaring.
    #[inline]
    fn powi(self, power: i32) -> Self {
        let (mut product, mut square, mut left) = (Self::ONE, self, power.unsigned_abs());
        while left != 0 {
            product *= if left & 1 != 0 { square } else { Self::ONE };
            (square, left) = (square * square, left / 2);
        }
        if power < 0 { Self::ONE / product } else { product }
    }
}

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Float for $type {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn is_finite(self) -> bool {
                self.is_finite()
            }

            #[inline]
            fn ldexp(self, power: i32) -> Self {
                Libm::<Self>::ldexp(self, power)
            }

            // `core` has these as inherent methods, which take precedence over the trait's. So
            // these calls do not recurse.
            provided! {
                abs(x) = x.abs();
                next_up(x) = x.next_up();
                min(x, other) = x.min(other);
                max(x, other) = x.max(other);
                copysign(x, sign) = x.copysign(sign);
            }
            from_libm!(defined!());
        }
    )*};
}

floats!(f32, f64);
