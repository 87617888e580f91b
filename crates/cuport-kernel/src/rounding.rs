//! Arithmetic that rounds in a chosen direction. Each operation rounds to the nearest number, finds on
//! which side of that the exact result lies, and takes a step if it has to.

use crate::Float;

/// The direction of CUDA's functions that end in `_rd`, `_ru` and `_rz`. Do not use it in a `fused` kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    /// Towards minus infinity.
    Down,
    /// Towards plus infinity.
    Up,
    /// Towards zero.
    TowardZero,
}

impl Rounding {
    /// `excess` has the sign of the exact result less `nearest`, and is zero or NaN if they are the same.
    #[inline]
    fn stepped<T: Float>(self, nearest: T, excess: T) -> T {
        let is_down = self == Self::Down || (self == Self::TowardZero && nearest > T::ZERO);
        let is_up = self == Self::Up || (self == Self::TowardZero && nearest < T::ZERO);
        if is_down && excess < T::ZERO {
            -(-nearest).next_up()
        } else if is_up && excess > T::ZERO {
            nearest.next_up()
        } else {
            nearest
        }
    }

    /// `a + b`.
    #[inline]
    pub fn sum<T: Float>(self, a: T, b: T) -> T {
        let (sum, (large, small)) = (a + b, if a.abs() < b.abs() { (b, a) } else { (a, b) });
        // Terms that cancel give minus zero in this direction alone.
        if self == Self::Down && sum == T::ZERO {
            -(-a - b)
        } else {
            self.stepped(sum, small - (sum - large))
        }
    }

    /// `a * b`.
    #[inline]
    pub fn product<T: Float>(self, a: T, b: T) -> T {
        // The error is found among numbers near one, where it cannot underflow.
        let (product, (x, first), (y, second)) = (a * b, a.frexp(), b.frexp());
        self.stepped(product, x.mul_add(y, -product.ldexp(-first - second)))
    }

    /// `a / b`.
    #[inline]
    pub fn quotient<T: Float>(self, a: T, b: T) -> T {
        let (quotient, (x, first), (y, second)) = (a / b, a.frexp(), b.frexp());
        self.stepped(quotient, (-quotient.ldexp(second - first)).mul_add(y, x) * y)
    }

    /// The square root of `a`.
    #[inline]
    pub fn sqrt<T: Float>(self, a: T) -> T {
        let (root, half) = (a.sqrt(), a.frexp().1 / 2);
        let scaled = root.ldexp(-half);
        self.stepped(root, (-scaled).mul_add(scaled, a.ldexp(-2 * half)))
    }

    /// `a` as an `f32`.
    #[inline]
    pub fn narrowed(self, a: f64) -> f32 {
        let (nearest, wide) = (a as f32, f64::from(a as f32));
        self.stepped(nearest, f32::from(i8::from(a > wide) - i8::from(a < wide)))
    }
}
