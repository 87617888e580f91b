//! Floating-point arithmetic. Where PTX does not specify the bits of a NaN, they are those that a
//! real GPU gives.

use std::num::FpCategory;

use cuport_syntax::ptx::Type;

use super::Decoder;
use crate::program::Step;
use crate::rounding::{Format, Mode, Rounding};

/// The one NaN that `f32` arithmetic gives.
pub(super) const SINGLE_NAN: u32 = 0x7fff_ffff;
const QUIET: u64 = 1 << 51;

#[inline(always)]
pub(super) fn single(result: f32) -> f32 {
    // Replaces any NaN by `SINGLE_NAN`. This works on the bits, because the optimiser is free to
    // substitute one NaN for another in floating-point code.
    let nan = u32::from(result.is_nan()).wrapping_neg();
    f32::from_bits((result.to_bits() | nan) & !(nan << 31))
}

/// Gives a NaN `result` the bits that a GPU's `f64` arithmetic gives: those of the first NaN among
/// `operands`, made quiet, or a default NaN if there is none.
#[inline(always)]
fn double<const N: usize>(result: f64, operands: [f64; N]) -> f64 {
    let nan = operands.iter().rev().fold(0xfff0 << 48, |later, operand| {
        if operand.is_nan() { operand.to_bits() } else { later }
    });
    if result.is_nan() { f64::from_bits(nan | QUIET) } else { result }
}

#[inline(always)]
pub(super) fn flushed(value: f32, flush: bool) -> f32 {
    if flush && value.abs() < f32::MIN_POSITIVE { 0_f32.copysign(value) } else { value }
}

/// What `.sat` does: clamps a value to the range from 0 to 1, and turns a NaN into 0.
pub(super) fn saturated(format: Format, bits: u64) -> u64 {
    let value = format.value(bits);
    Rounding { format, mode: Mode::Nearest, flush: false }.convert(if value > 0.0 {
        value.min(1.0)
    } else {
        0.0
    })
}

/// Gives a method such as `float_unary` one function as both of its own.
macro_rules! twice {
    ($decoder:ident.$arity:ident($compute:expr)) => {{
        let compute = $compute;
        $decoder.$arity(compute, compute)
    }};
}

/// Decodes a correctly rounded operation. It uses the CPU's own arithmetic, `$native`, where that
/// rounds as the instruction asks, and the integer arithmetic of `$exact` elsewhere. `$nans` lists
/// the operands in the order in which an `f64` NaN among them is passed on.
macro_rules! rounded {
    ($decoder:ident, $bits:ident, $arity:ident |$($x:ident),*| $native:expr, |$rounding:ident| $exact:expr, $nans:expr) => {{
        let mode = $decoder.opcode.rounding("").unwrap_or(Mode::Nearest);
        let (flush, saturates) = ($decoder.opcode.flag("ftz"), $decoder.opcode.flag("sat"));
        let format = Format::of_width($bits);
        let $rounding = Rounding { format, mode, flush };
        match (mode, flush || saturates, $bits) {
            (Mode::Nearest, false, 32) => $decoder.$arity(|$($x: f32),*| $native, |$($x: f32),*| single($native)),
            (Mode::Nearest, false, _) => $decoder.$arity(|$($x: f64),*| $native, |$($x: f64),*| double($native, $nans)),
            (_, _, 32) => twice!($decoder.$arity(move |$($x: f32),*| {
                $(let $x = flushed($x, flush);)*
                let mut result: f32 = $native;
                if mode != Mode::Nearest || (result != 0.0 && result.abs() <= f32::MIN_POSITIVE) {
                    $(let $x = f64::from($x);)*
                    result = f32::from_bits($exact as u32);
                }
                if saturates { f32::from_bits(saturated(format, result.to_bits().into()) as u32) } else { single(result) }
            })),
            (_, false, _) => twice!($decoder.$arity(move |$($x: f64),*| double(f64::from_bits($exact), $nans))),
            _ => None,
        }
    }};
}

impl Decoder<'_, '_, '_> {
    pub(super) fn float(&mut self, bits: u32) -> Option<Step> {
        if self.opcode.flag("approx") {
            return self.approximate(bits);
        }
        match self.opcode.name {
            "add" => {
                rounded!(self, bits, float_binary | a, b | a + b, |r| r.fma(a, 1.0, b), [b, a])
            }
            "sub" => {
                rounded!(self, bits, float_binary | a, b | a - b, |r| r.fma(b, -1.0, a), [b, a])
            }
            "mul" => rounded!(self, bits, float_binary | a, b | a * b, |r| r.mul(a, b), [b, a]),
            "fma" | "mad" => rounded!(
                self,
                bits,
                float_ternary | a,
                b,
                c | a.mul_add(b, c),
                |r| r.fma(a, b, c),
                [b, c, a]
            ),
            "div" => {
                self.opcode.skip(&["full"]);
                rounded!(self, bits, float_binary | a, b | a / b, |r| r.div(a, b), [a, b])
            }
            "rcp" => rounded!(self, bits, float_unary | a | 1.0 / a, |r| r.div(1.0, a), [a]),
            "sqrt" => rounded!(self, bits, float_unary | a | a.sqrt(), |r| r.sqrt(a), [a]),
            "testp" => self.classification(bits),
            _ if bits == 32 => self.unrounded_single(),
            "neg" => self.unary(|a: f64| double(-a, [a])),
            "abs" => self.unary(|a: f64| double(a.abs(), [a])),
            "copysign" => self.binary(|a: f64, b: f64| b.copysign(a)),
            "min" => self.binary(|a: f64, b: f64| {
                let is_first = b.is_nan() == a.is_nan() && a.total_cmp(&b).is_lt() || b.is_nan();
                double(if is_first { a } else { b }, [b, a])
            }),
            "max" => self.binary(|a: f64, b: f64| {
                let is_first = b.is_nan() == a.is_nan() && a.total_cmp(&b).is_gt() || b.is_nan();
                double(if is_first { a } else { b }, [b, a])
            }),
            _ => None,
        }
    }

    fn unrounded_single(&mut self) -> Option<Step> {
        let flush = self.opcode.flag("ftz");
        match self.opcode.name {
            "neg" => self.unary(move |a: f32| single(-flushed(a, flush))),
            "abs" => self.unary(move |a: f32| single(flushed(a, flush).abs())),
            "copysign" => self.binary(|a: f32, b: f32| b.copysign(a)),
            name @ ("min" | "max") => {
                let (smaller, keeps_nan) = (name == "min", self.opcode.flag("NaN"));
                self.binary(move |a: f32, b: f32| {
                    let first = if a.is_nan() || b.is_nan() {
                        a.is_nan() == keeps_nan
                    } else {
                        a.total_cmp(&b).is_lt() == smaller
                    };
                    single(flushed(if first { a } else { b }, flush))
                })
            }
            _ => None,
        }
    }

    /// Decodes the `.approx` instructions. PTX allows them a stated error, so they use the CPU's
    /// functions and need not match a GPU bit for bit.
    fn approximate(&mut self, bits: u32) -> Option<Step> {
        let flush = self.opcode.flag("ftz");
        macro_rules! function {
            ($compute:expr) => {
                twice!(
                    self.float_unary(move |a: f32| single(flushed(
                        $compute(flushed(a, flush)),
                        flush
                    )))
                )
            };
        }
        // With `.ftz`, the hardware's `f64` estimates read and write only the upper 32 bits.
        let coarse = |a: f64| {
            f64::from_bits(if a.is_nan() {
                u64::from(SINGLE_NAN) << 32
            } else {
                Format::DOUBLE.flush(a.to_bits()) >> 32 << 32
            })
        };
        let estimate = move |a: f64, compute: fn(f64) -> f64| match flush {
            true => coarse(compute(coarse(f64::from_bits(a.to_bits() >> 32 << 32)))),
            false => double(compute(a), [a]),
        };
        match (self.opcode.name, bits) {
            ("rcp", 32) => function!(f32::recip),
            ("sqrt", 32) => function!(f32::sqrt),
            ("rsqrt", 32) => function!(|a: f32| a.sqrt().recip()),
            ("ex2", 32) => function!(f32::exp2),
            ("lg2", 32) => function!(f32::log2),
            ("tanh", 32) => function!(f32::tanh),
            ("sin", 32) => function!(|a: f32| flushed(a, true).sin()),
            ("cos", 32) => function!(f32::cos),
            ("div", 32) => twice!(self.float_binary(move |a: f32, b: f32| {
                let (a, b) = (flushed(a, flush), flushed(b, flush));
                single(flushed(
                    if b.abs() > 1.0 / f32::MIN_POSITIVE { a * 0_f32.copysign(b) } else { a / b },
                    flush,
                ))
            })),
            ("rcp", _) => twice!(self.float_unary(move |a: f64| estimate(a, f64::recip))),
            ("rsqrt", _) => {
                twice!(self.float_unary(move |a: f64| estimate(a, |a| a.sqrt().recip())))
            }
            _ => None,
        }
    }

    fn classification(&mut self, bits: u32) -> Option<Step> {
        use FpCategory::{Infinite, Nan, Normal, Subnormal, Zero};
        let accepted: &[FpCategory] = self.opcode.take(|word| {
            Some(match word {
                "finite" => &[Zero, Subnormal, Normal][..],
                "infinite" => &[Infinite],
                "number" => &[Zero, Subnormal, Normal, Infinite],
                "notanumber" => &[Nan],
                "normal" => &[Zero, Normal],
                "subnormal" => &[Subnormal],
                _ => return None,
            })
        })?;
        self.raw(Type::Predicate, [Type::Float(bits)], move |[a]| {
            let category = if bits == 32 {
                f32::from_bits(a as u32).classify()
            } else {
                f64::from_bits(a).classify()
            };
            accepted.contains(&category).into()
        })
    }
}
