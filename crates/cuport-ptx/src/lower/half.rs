//! Arithmetic on half-precision numbers, alone or in pairs.

use cuport_syntax::ptx::Type;

use super::Decoder;
use super::float::saturated;
use crate::program::Step;
use crate::rounding::{Format, Mode, Rounding};

const HALF: Format = Format::HALF;

/// Adds `count` pairs of `f16` values, which are packed in `a` and `b`, as an atomic addition does.
pub(super) fn sums(count: u32, a: u64, b: u64) -> u64 {
    let rounding = Rounding { format: HALF, mode: Mode::Nearest, flush: false };
    let sum = |shift: u32| {
        let [a, b] = [a, b].map(|word| HALF.value(word >> shift & 0xffff));
        if (a + b).is_nan() { HALF.sign() - 1 } else { rounding.fma(a, 1.0, b) }
    };
    (0..count).map(|half| sum(16 * half) << (16 * half)).sum()
}

impl Decoder<'_, '_, '_> {
    pub(super) fn half(&mut self, count: u32) -> Option<Step> {
        self.opcode.skip(&["rn"]);
        match self.opcode.name {
            "add" => self.halves(count, |rounding, [a, b]| rounding.fma(a, 1.0, b)),
            "sub" => self.halves(count, |rounding, [a, b]| rounding.fma(b, -1.0, a)),
            "mul" => self.halves(count, |rounding, [a, b]| rounding.mul(a, b)),
            "fma" => self.halves(count, |rounding, [a, b, c]| rounding.fma(a, b, c)),
            "neg" => self.halves(count, |rounding, [a]| rounding.convert(-a)),
            "abs" => self.halves(count, |rounding, [a]| rounding.convert(a.abs())),
            _ => None,
        }
    }

    fn halves<const N: usize>(
        &mut self,
        count: u32,
        compute: fn(Rounding, [f64; N]) -> u64,
    ) -> Option<Step> {
        let (flush, saturates) = (self.opcode.flag("ftz"), self.opcode.flag("sat"));
        let rounding = Rounding { format: HALF, mode: Mode::Nearest, flush };
        let ty = Type::Unsigned(16 * count);
        let one = move |operands: [u64; N]| match compute(
            rounding,
            operands.map(|bits| HALF.value(if flush { HALF.flush(bits) } else { bits })),
        ) {
            bits if saturates => saturated(HALF, bits),
            bits if HALF.value(bits).is_nan() => HALF.sign() - 1,
            bits => bits,
        };
        self.raw(ty, [ty; N], move |words| {
            (0..count)
                .map(|half| one(words.map(|word| word >> (16 * half) & 0xffff)) << (16 * half))
                .sum()
        })
    }
}
