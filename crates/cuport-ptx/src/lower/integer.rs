//! Integer arithmetic.

use cuport_syntax::ptx::Type;

use super::Decoder;
use super::compute::{each_integer, each_width, lanewise, low_bits};
use crate::program::{Fixed, Step};
use crate::registers::Bank;

impl Decoder<'_, '_, '_> {
    pub(super) fn integer(&mut self, ty: Type) -> Option<Step> {
        let name = self.opcode.name;
        let carries_out = self.opcode.flag("cc");
        let carries_in = matches!(name, "addc" | "subc" | "madc");
        if ty.bits() < 16 {
            return None;
        } else if carries_in || carries_out {
            return self.with_carry(ty, carries_in, carries_out);
        }
        match name {
            "add" if self.opcode.flag("sat") => {
                self.exact(ty, [ty; 2], move |[a, b]| ty.saturate(a + b))
            }
            "sub" if self.opcode.flag("sat") => {
                self.exact(ty, [ty; 2], move |[a, b]| ty.saturate(a - b))
            }
            "add" => {
                self.effects.summands = 0..2;
                each_width!(ty, T => self.binary(T::wrapping_add))
            }
            "sub" => {
                self.effects.summands = 0..1;
                each_width!(ty, T => self.binary(T::wrapping_sub))
            }
            "neg" => each_width!(ty, T => self.unary(T::wrapping_neg)),
            "abs" => {
                each_integer!(ty, T => self.unary(T::wrapping_abs); Signed 16 i16, Signed 32 i32, Signed 64 i64)
            }
            "min" => each_integer!(ty, T => self.binary(T::min)),
            "max" => each_integer!(ty, T => self.binary(T::max)),
            // PTX does not specify division by zero; the hardware gives all ones. Dividing 32-bit
            // integers as `f64` and truncating gives the exact quotient, and unlike integer
            // division, the CPU can do it on vectors.
            "div" | "rem" if ty == Type::U32 || ty == Type::Signed(32) => {
                each_integer!(ty, T => {
                    let quotient = |a: T, b: T| low_bits((f64::from(a) / f64::from(b)).trunc()) as T;
                    let rest = move |a: T, b: T| a.wrapping_sub(quotient(a, b).wrapping_mul(b));
                    match name {
                        "div" => self.binary(move |a: T, b: T| if b == 0 { !0 } else { quotient(a, b) }),
                        _ => self.binary(move |a: T, b: T| if b == 0 { !0 } else { rest(a, b) }),
                    }
                }; Unsigned 32 u32, Signed 32 i32)
            }
            "div" => {
                each_integer!(ty, T => self.binary(|a: T, b: T| if b == 0 { !0 } else { a.wrapping_div(b) }))
            }
            "rem" => {
                each_integer!(ty, T => self.binary(|a: T, b: T| if b == 0 { !0 } else { a.wrapping_rem(b) }))
            }
            "sad" => self.exact(ty, [ty; 3], |[a, b, c]| (a - b).abs() + c),
            "mul" | "mad" | "mul24" | "mad24" => self.product(ty),
            "dp4a" | "dp2a" => self.dot_product(ty),
            _ => None,
        }
    }

    fn product(&mut self, ty: Type) -> Option<Step> {
        let (adds, short) = (self.opcode.name.starts_with("mad"), self.opcode.name.ends_with("24"));
        let part = self.opcode.one_of(&["lo", "hi", "wide"])?;
        self.effects.stride = self.literal(2);
        self.effects.summands = if adds { 2..3 } else { 0..0 };
        match (part, adds, ty) {
            ("lo", false, Type::Signed(32)) if short => {
                return self.binary(|a: i32, b: i32| (a << 8 >> 8).wrapping_mul(b << 8 >> 8));
            }
            ("lo", false, Type::U32) if short => {
                return self.binary(|a: u32, b: u32| (a << 8 >> 8).wrapping_mul(b << 8 >> 8));
            }
            _ if short => {}
            ("hi", false, Type::Signed(32)) => {
                return self.binary(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32);
            }
            ("hi", false, Type::U32) => {
                return self.binary(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32);
            }
            ("wide", false, Type::Unsigned(16)) => {
                return self.binary(|a: u16, b: u16| u32::from(a) * u32::from(b));
            }
            ("wide", false, Type::Signed(16)) => {
                return self.binary(|a: i16, b: i16| i32::from(a) * i32::from(b));
            }
            ("lo", false, _) => return each_width!(ty, T => self.binary(T::wrapping_mul)),
            ("lo", true, _) => {
                return each_width!(ty, T => self.ternary(|a: T, b: T, c: T| a.wrapping_mul(b).wrapping_add(c)));
            }
            ("wide", false, Type::Signed(32)) => {
                return self.binary(|a: i32, b: i32| i64::from(a) * i64::from(b));
            }
            ("wide", false, Type::U32) => {
                return self.binary(|a: u32, b: u32| u64::from(a) * u64::from(b));
            }
            ("wide", true, Type::Signed(32)) => {
                return self
                    .ternary(|a: i32, b: i32, c: i64| c.wrapping_add(i64::from(a) * i64::from(b)));
            }
            ("wide", true, Type::U32) => {
                return self
                    .ternary(|a: u32, b: u32, c: u64| c.wrapping_add(u64::from(a) * u64::from(b)));
            }
            _ => {}
        }
        let sized =
            |bits: u32| if ty.is_signed() { Type::Signed(bits) } else { Type::Unsigned(bits) };
        let factor = if short { sized(24) } else { ty };
        let result = if part == "wide" {
            Some(sized(2 * ty.bits())).filter(|wide| wide.bits() <= 64)?
        } else {
            ty
        };
        let shift = if part != "hi" {
            0
        } else if short {
            16
        } else {
            ty.bits()
        };
        let product = move |a: i128, b: i128| a.wrapping_mul(b) >> shift;
        match (adds, adds && self.opcode.flag("sat")) {
            (false, _) => self.exact(result, [factor; 2], move |[a, b]| product(a, b)),
            (true, false) => self.exact(result, [factor, factor, result], move |[a, b, c]| {
                product(a, b).wrapping_add(c)
            }),
            (true, true) => self.exact(result, [factor, factor, result], move |[a, b, c]| {
                ty.saturate(product(a, b).wrapping_add(c))
            }),
        }
    }

    fn with_carry(&mut self, ty: Type, carries_in: bool, carries_out: bool) -> Option<Step> {
        let flag = self.names.carry();
        self.effects.reads.push(flag);
        self.effects.writes.push(flag);
        let carry =
            if carries_in { flag } else { self.names.fixed(Fixed::Constant(0), Bank::Predicate) };
        let outputs = [
            self.output(0, ty)?,
            if carries_out { flag } else { self.names.sink(Bank::Predicate) },
        ];
        let unsigned = move |raw: u64| Type::Unsigned(ty.bits()).value(raw);
        let split = move |total: i128| [total as u64, u64::from(total >> ty.bits() != 0)];
        let sign = match self.opcode.name {
            "add" | "addc" => 1,
            "sub" | "subc" => -1,
            "mad" | "madc" => {
                let shift = if self.opcode.one_of(&["lo", "hi"])? == "hi" { ty.bits() } else { 0 };
                let [a, b, c] = self.inputs([ty; 3])?;
                return Some(lanewise(outputs, [a, b, c, carry], move |[a, b, c, carry]| {
                    split(
                        unsigned((ty.value(a).wrapping_mul(ty.value(b)) >> shift) as u64)
                            + unsigned(c)
                            + i128::from(carry),
                    )
                }));
            }
            _ => return None,
        };
        let [a, b] = self.inputs([ty; 2])?;
        Some(lanewise(outputs, [a, b, carry], move |[a, b, carry]| {
            split(unsigned(a) + sign * (unsigned(b) + i128::from(carry)))
        }))
    }

    fn dot_product(&mut self, first: Type) -> Option<Step> {
        let second = self.opcode.ty()?;
        let (count, skipped) = match self.opcode.name {
            "dp4a" => (4, 0),
            _ => (2, if self.opcode.one_of(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
        };
        let element = |ty: Type, bits: u32, word: u64, index: u32| {
            (if ty.is_signed() { Type::Signed(bits) } else { Type::Unsigned(bits) })
                .value(word >> (index * bits))
        };
        self.raw(Type::U32, [Type::U32; 3], move |[a, b, c]| {
            let products = (0..count)
                .map(|i| element(first, 32 / count, a, i) * element(second, 8, b, skipped + i));
            c.wrapping_add(products.sum::<i128>() as u64)
        })
    }
}
