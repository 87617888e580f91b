//! Other ways in which a kernel may rightly run: with other roundings, and with its atomic
//! operations in another order. What varies between such runs is a result's noise.
//!
//! An exact operation stays exact. An inexact one is moved by a hash of its result, so equal
//! computations give equal results within a run, whichever core does them.

/// How a kernel departs from its plain execution. The default does not depart at all.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Jitter {
    /// Whether a fused multiply-add rounds twice, as a multiplication and an addition do.
    pub is_unfused: bool,
    /// With 1, an inexact result is either of the two floats around the true value. With more, it
    /// is moved up or down by this many units in the last place.
    pub ulps: u8,
    /// Decides each choice. Seeds that differ only in their lowest bit choose the opposite.
    pub seed: u32,
    /// With 1, the blocks, warps and lanes of a kernel with atomic operations run in reverse. Each
    /// higher number is another shuffle of them.
    pub order: u8,
}

impl Jitter {
    /// A random bit, which depends only on the seed and on `bits`.
    #[inline(always)]
    pub fn coin(self, bits: u64) -> bool {
        let mixed =
            (bits as u32 ^ (bits >> 32) as u32 ^ (self.seed >> 1).wrapping_mul(0x85eb_ca6b))
                .wrapping_mul(0x9e37_79b1);
        ((mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35) >> 31 ^ self.seed) & 1 != 0
    }

    /// Which of `count` blocks or warps runs at `position`.
    pub(crate) fn place(self, position: u64, count: u64) -> u64 {
        match u64::from(self.order) {
            0 => position,
            1 => count - 1 - position,
            // The stride is a prime that no grid's size is a multiple of, so this is a permutation.
            order => {
                let stride: u128 = [(1 << 61) - 1, 4_294_967_311][order as usize % 2];
                ((u128::from(position + order) * stride + u128::from(count / order))
                    % u128::from(count)) as u64
            }
        }
    }
}

/// The arithmetic of one float type under a [`Jitter`]. Each operation is given its correctly
/// rounded `result`, and finds out from the operands which way that was rounded.
pub(crate) trait Jittered: Copy {
    fn sum(jitter: Jitter, result: Self, operands: [Self; 2]) -> Self;
    fn product(jitter: Jitter, result: Self, operands: [Self; 2]) -> Self;
    fn fused(jitter: Jitter, result: Self, operands: [Self; 3]) -> Self;
    fn quotient(jitter: Jitter, result: Self, operands: [Self; 2]) -> Self;
    fn root(jitter: Jitter, result: Self, operand: Self) -> Self;
}

macro_rules! jittered {
    ($($module:ident: $float:ident $bits:ident $signed:ident;)*) => {$(
        mod $module {
            use super::{Jitter, Jittered};

            /// Adding 1 or 1.5 times this power of two is how maths libraries round to an integer.
            /// Such a sum has to stay the nearest, or a series would be used outside its range.
            const WHOLE: $float = (1_u64 << ($float::MANTISSA_DIGITS - 1)) as $float;

            /// Moves `result`. The true value is `result + error`.
            #[inline(always)]
            fn moved(jitter: Jitter, result: $float, error: $float) -> $float {
                let (bits, ulps) = (result.to_bits(), $signed::from(jitter.ulps));
                let coin = jitter.coin(bits.into());
                let outwards = if (error > 0.0) == (result > 0.0) { 1 } else { -1 };
                let step = match (ulps == 1, coin) {
                    (true, true) => outwards,
                    (true, false) => 0,
                    (false, true) => ulps,
                    (false, false) => -ulps,
                };
                let size = result.abs();
                let is_ordinary = (size > 2.0 * $float::MIN_POSITIVE) & (size < $float::MAX / 2.0);
                let step = if is_ordinary & (error.abs() > 0.0) { step } else { 0 };
                $float::from_bits(bits.wrapping_add_signed(step))
            }

            /// What `a + b` loses in rounding, by Knuth's two-sum.
            #[inline(always)]
            fn lost(a: $float, b: $float) -> $float {
                let part = (a + b) - a;
                (a - ((a + b) - part)) + (b - part)
            }

            #[inline(always)]
            fn is_rounder(term: $float) -> bool {
                (term.abs() == WHOLE) | (term.abs() == 1.5 * WHOLE)
            }

            impl Jittered for $float {
                #[inline(always)]
                fn sum(jitter: Jitter, result: Self, [a, b]: [Self; 2]) -> Self {
                    moved(jitter, result, if is_rounder(a) | is_rounder(b) { 0.0 } else { lost(a, b) })
                }

                #[inline(always)]
                fn product(jitter: Jitter, result: Self, [a, b]: [Self; 2]) -> Self {
                    moved(jitter, result, a.mul_add(b, -result))
                }

                #[inline(always)]
                fn fused(jitter: Jitter, result: Self, [a, b, c]: [Self; 3]) -> Self {
                    let rounded = a * b;
                    let error = (rounded + c - result) + (lost(rounded, c) + a.mul_add(b, -rounded));
                    let once = moved(jitter, result, if is_rounder(c) { 0.0 } else { error });
                    let product = Self::product(jitter, rounded, [a, b]);
                    let twice = Self::sum(jitter, product + c, [product, c]);
                    let is_ordinary = (twice == 0.0) | twice.is_normal();
                    if jitter.is_unfused & is_ordinary { twice } else { once }
                }

                #[inline(always)]
                fn quotient(jitter: Jitter, result: Self, [a, b]: [Self; 2]) -> Self {
                    moved(jitter, result, (-result).mul_add(b, a) * b.signum())
                }

                #[inline(always)]
                fn root(jitter: Jitter, result: Self, a: Self) -> Self {
                    moved(jitter, result, (-result).mul_add(result, a))
                }
            }
        }
    )*};
}

jittered! {
    single: f32 u32 i32;
    double: f64 u64 i64;
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seeded(ulps: u8, seed: u32) -> Jitter {
        Jitter { ulps, seed, ..Jitter::default() }
    }

    #[test]
    fn an_inexact_result_is_either_neighbour_and_an_exact_one_stays() {
        for (a, b) in (1..200).map(|i| (i as f32 * 0.37 - 30.0, 7.0 / i as f32)) {
            let [x, y] = [a, b].map(f64::from);
            let operations: [(f64, &dyn Fn(Jitter) -> f32); 5] = [
                (x + y, &|jitter| f32::sum(jitter, a + b, [a, b])),
                (x * y, &|jitter| f32::product(jitter, a * b, [a, b])),
                (x / y, &|jitter| f32::quotient(jitter, a / b, [a, b])),
                (y.sqrt(), &|jitter| f32::root(jitter, b.sqrt(), b)),
                (x * y + x, &|jitter| f32::fused(jitter, a.mul_add(b, a), [a, b, a])),
            ];
            for (truth, jittered) in operations {
                let [first, second] = [6, 7].map(|seed| jittered(seeded(1, seed)));
                let (low, high) = (first.min(second), first.max(second));
                assert!(f64::from(low) <= truth && truth <= f64::from(high), "{a} and {b}");
                let is_exact = f64::from(truth as f32) == truth;
                assert_eq!(high, if is_exact { low } else { low.next_up() });
                assert_eq!(jittered(seeded(8, 2)) == truth as f32, is_exact);
            }
        }
    }

    #[test]
    fn rounding_to_an_integer_by_a_large_term_is_left_alone() {
        for seed in 0..8 {
            let sum = 2.3 + 12_582_912.0;
            assert_eq!(f32::sum(seeded(8, seed), sum, [2.3, 12_582_912.0]), 12_582_914.0);
        }
    }

    #[test]
    fn each_order_is_a_permutation() {
        for (order, count) in (0..4).flat_map(|order| (1..70).map(move |count| (order, count))) {
            let jitter = Jitter { order, ..Jitter::default() };
            let mut places = Vec::from_iter((0..count).map(|at| jitter.place(at, count)));
            places.sort_unstable();
            assert!(places.into_iter().eq(0..count));
        }
    }
}
