//! Floating-point arithmetic in PTX's four rounding modes. Most results are the CPU's own, moved by
//! one place if its rounding error points the wrong way. The rest are worked out exactly on integers.
//!
//! Operands are `f64`, which holds every narrower value. Results are the bits of a [`Format`].

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Nearest,
    Zero,
    Down,
    Up,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Format {
    fraction: i32,
    exponent: i32,
}

/// The number `±magnitude * 2^exponent`. If an operation has to drop bits that are not all zero, it
/// sets the lowest bit of `magnitude` (a sticky bit), so that rounding is still correct.
#[derive(Clone, Copy)]
struct Exact {
    negative: bool,
    magnitude: u128,
    exponent: i32,
}

impl Exact {
    fn of(value: f64) -> Self {
        let field = (value.to_bits() >> 52 & 0x7ff) as i32;
        let fraction = value.to_bits() & ((1 << 52) - 1);
        let magnitude = (fraction | u64::from(field != 0) << 52).into();
        Self { negative: value.is_sign_negative(), magnitude, exponent: field.max(1) - 1075 }
    }

    /// The same value with its highest bit at position `top`.
    fn aligned(self, top: u32) -> Self {
        let shift = self.magnitude.leading_zeros() - (127 - top);
        Self { magnitude: self.magnitude << shift, exponent: self.exponent - shift as i32, ..self }
    }

    fn plus(self, other: Self, mode: Mode) -> Self {
        let zero = Self { negative: mode == Mode::Down, magnitude: 0, exponent: 0 };
        match (self.magnitude, other.magnitude) {
            (0, 0) if self.negative != other.negative => return zero,
            (_, 0) => return self,
            (0, _) => return other,
            _ => {}
        }
        let (a, b) = (self.aligned(125), other.aligned(125));
        let (large, small) =
            if (a.exponent, a.magnitude) >= (b.exponent, b.magnitude) { (a, b) } else { (b, a) };
        let gap = (large.exponent - small.exponent).min(127) as u32;
        let small_part =
            small.magnitude >> gap | u128::from(small.magnitude.trailing_zeros() < gap);
        match large.negative == small.negative {
            true => Self { magnitude: large.magnitude + small_part, ..large },
            false if large.magnitude == small_part => zero,
            false => Self { magnitude: large.magnitude - small_part, ..large },
        }
    }
}

impl Format {
    pub(crate) const HALF: Self = Self { fraction: 10, exponent: 5 };
    pub(crate) const SINGLE: Self = Self { fraction: 23, exponent: 8 };
    pub(crate) const DOUBLE: Self = Self { fraction: 52, exponent: 11 };

    pub(crate) fn of_width(bits: u32) -> Self {
        match bits {
            16 => Self::HALF,
            32 => Self::SINGLE,
            _ => Self::DOUBLE,
        }
    }

    pub(crate) fn sign(self) -> u64 {
        1 << (self.fraction + self.exponent)
    }

    fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction)
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent - 1)) - 1
    }

    /// The value of `bits`. A NaN keeps its sign and payload.
    pub(crate) fn value(self, bits: u64) -> f64 {
        let magnitude = bits & (self.sign() - 1);
        let value = match self {
            Self::DOUBLE => f64::from_bits(magnitude),
            _ if magnitude >= self.infinity() => {
                f64::from_bits(0x7ff << 52 | magnitude << (52 - self.fraction) & u64::MAX >> 1)
            }
            // Read the bits as a tiny `f64`, then scale that up by the difference between the two
            // formats' exponent biases.
            _ => {
                f64::from_bits(magnitude << (52 - self.fraction))
                    * f64::from_bits(((2046 - self.bias()) as u64) << 52)
            }
        };
        if bits & self.sign() == 0 { value } else { -value }
    }

    /// Turns a subnormal number into a zero of its sign.
    pub(crate) fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }
}

/// How to round a result.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rounding {
    pub(crate) format: Format,
    pub(crate) mode: Mode,
    /// Whether a result that is too small to be normal becomes zero.
    pub(crate) flush: bool,
}

impl Rounding {
    fn round(self, exact: Exact) -> u64 {
        let Self { format, mode, flush } = self;
        let sign = if exact.negative { format.sign() } else { 0 };
        if exact.magnitude == 0 {
            return sign;
        }
        let Exact { magnitude, exponent, .. } = exact.aligned(126);
        let field = exponent + 126 + format.bias();
        let outwards = mode == if exact.negative { Mode::Down } else { Mode::Up };
        let keep = |dropped: i32| {
            // Far below the smallest subnormal number, it only matters that the value is not zero.
            let (magnitude, dropped) = if dropped > 127 { (1, 2) } else { (magnitude, dropped) };
            let kept = (magnitude >> dropped) as u64;
            let rest = magnitude & ((1 << dropped) - 1);
            let half = 1 << (dropped - 1);
            let up = if mode == Mode::Nearest {
                rest + u128::from(kept & 1) > half
            } else {
                outwards && rest != 0
            };
            kept + u64::from(up)
        };
        // The hardware first rounds as if the exponent had no lower limit, and flushes the result
        // to zero only if that is still below the smallest normal number.
        if flush && field + ((keep(126 - format.fraction) >> (format.fraction + 1)) as i32) < 1 {
            return sign;
        }
        let kept = keep(126 - format.fraction + (1 - field).max(0));
        let bits = (((field.clamp(1, 2 * format.bias() + 1) - 1) as u64) << format.fraction) + kept;
        let largest = if mode == Mode::Nearest || outwards {
            format.infinity()
        } else {
            format.infinity() - 1
        };
        sign | bits.min(largest)
    }

    /// Rounds a result that is `near` plus a far smaller amount with the sign of `error`. Returns
    /// `None` if `near` is close to the ends of the format's range, or if the mode is `Nearest`.
    #[inline(always)]
    fn nudge(self, near: f64, error: f64) -> Option<u64> {
        let (bits, error) = match self.format {
            _ if self.mode == Mode::Nearest => return None,
            Format::DOUBLE if is_moderate(near) => (near.to_bits(), error),
            Format::SINGLE if (1e-30..1e30).contains(&near.abs()) => {
                let single = near as f32;
                (single.to_bits().into(), near - f64::from(single) + error)
            }
            _ => return None,
        };
        let outwards = self.mode == if near < 0.0 { Mode::Down } else { Mode::Up };
        let excess = error * near.signum();
        Some(bits + u64::from(outwards & (excess > 0.0)) - u64::from(!outwards & (excess < 0.0)))
    }

    /// Rounds `value` to the format. A NaN comes out quiet, with its sign and as much of its
    /// payload as fits.
    pub(crate) fn convert(self, value: f64) -> u64 {
        if value.is_finite() {
            return self.round(Exact::of(value));
        }
        let format = self.format;
        let payload = (value.to_bits() << 12 >> (64 - format.fraction))
            | u64::from(value.is_nan()) << (format.fraction - 1);
        (if value.is_sign_negative() { format.sign() } else { 0 }) | format.infinity() | payload
    }

    pub(crate) fn integer(self, value: i128) -> u64 {
        self.round(Exact { negative: value < 0, magnitude: value.unsigned_abs(), exponent: 0 })
    }

    pub(crate) fn fma(self, a: f64, b: f64, c: f64) -> u64 {
        // In these cases the product is exact, and Knuth's two-sum gives the error of the sum.
        if self.format == Format::SINGLE || b.abs() == 1.0 {
            let (product, sum) = (a * b, a * b + c);
            let part = sum - product;
            if let Some(bits) = self.nudge(sum, (product - (sum - part)) + (c - part)) {
                return bits;
            }
        }
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return self.convert(a.mul_add(b, c));
        }
        self.round(product(a, b).plus(Exact::of(c), self.mode))
    }

    pub(crate) fn mul(self, a: f64, b: f64) -> u64 {
        match self.nudge(a * b, a.mul_add(b, -(a * b))) {
            Some(bits) => bits,
            None if a.is_finite() && b.is_finite() => self.round(product(a, b)),
            None => self.convert(a * b),
        }
    }

    pub(crate) fn div(self, a: f64, b: f64) -> u64 {
        if is_moderate(a)
            && self.format == Format::DOUBLE
            && let Some(bits) = self.nudge(a / b, (-(a / b)).mul_add(b, a) * b.signum())
        {
            return bits;
        }
        if !(a.is_finite() && b.is_finite()) || a == 0.0 || b == 0.0 {
            return self.convert(a / b);
        }
        self.round(quotient(a, b))
    }

    pub(crate) fn sqrt(self, a: f64) -> u64 {
        if !(a.is_finite() && a > 0.0) {
            return self.convert(a.sqrt());
        }
        let a = Exact::of(a).aligned(124);
        let a = a.aligned(124 + (a.exponent & 1) as u32);
        let root = a.magnitude.isqrt();
        self.round(Exact {
            negative: false,
            magnitude: root | u128::from(root * root != a.magnitude),
            exponent: a.exponent / 2,
        })
    }
}

/// Whether the rounding error of an `f64` of this size is itself a normal number.
fn is_moderate(value: f64) -> bool {
    (1e-270..1e270).contains(&value.abs())
}

fn quotient(a: f64, b: f64) -> Exact {
    let (a, b) = (Exact::of(a).aligned(126), Exact::of(b).aligned(52));
    let magnitude = (a.magnitude / b.magnitude) | u128::from(a.magnitude % b.magnitude != 0);
    Exact { negative: a.negative != b.negative, magnitude, exponent: a.exponent - b.exponent }
}

fn product(a: f64, b: f64) -> Exact {
    let (a, b) = (Exact::of(a), Exact::of(b));
    Exact {
        negative: a.negative != b.negative,
        magnitude: a.magnitude * b.magnitude,
        exponent: a.exponent + b.exponent,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nudging_agrees_with_exact_arithmetic() {
        let mut state = 1_u64;
        let mut random = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            state ^ state >> 32
        };
        for round in 0..60_000 {
            let format = [Format::SINGLE, Format::DOUBLE][round % 2];
            let mode = [Mode::Zero, Mode::Down, Mode::Up][round % 3];
            let rounding = Rounding { format, mode, flush: false };
            // Short fractions give exact results, and close exponents give cancellation.
            let [a, b, c] = [0; 3].map(|_| {
                let spread = [2, 60, format.bias() as u64][random() as usize % 3];
                let field = format.bias() as u64 - spread + random() % (2 * spread);
                let fraction = (random() << (random() % 64)) & ((1 << format.fraction) - 1);
                format.value(random() & format.sign() | field << format.fraction | fraction)
            });
            let sum = |a, b| rounding.round(product(a, b).plus(Exact::of(c), mode));
            let case = format!("{a:e} {b:e} {c:e} {rounding:?}");
            assert_eq!(rounding.fma(a, b, c), sum(a, b), "{case}");
            assert_eq!(rounding.fma(a, -1.0, c), sum(a, -1.0), "{case}");
            assert_eq!(rounding.mul(a, b), rounding.round(product(a, b)), "{case}");
            if a != 0.0 && b != 0.0 {
                assert_eq!(rounding.div(a, b), rounding.round(quotient(a, b)), "{case}");
            }
        }
    }
}
