//! Logic, shifts and bit fields.

use cuport_syntax::ptx::Type;

use super::Decoder;
use super::compute::{each_integer, each_width};
use crate::program::Step;
use crate::registers::Value;

const U32: Type = Type::U32;

/// A mask of the lowest `count` bits.
fn low(count: i128) -> i128 {
    (1 << count.clamp(0, 64)) - 1
}

impl Decoder<'_, '_, '_> {
    pub(super) fn bitwise(&mut self, ty: Type) -> Option<Step> {
        if ty == Type::Predicate {
            return self.logic();
        }
        let (bits, name) = (i128::from(ty.bits()), self.opcode.name);
        // The compiler also uses `prmt` and `bfi` to pack the fields of a struct, so they count as
        // moving bits rather than computing with them.
        self.effects.repacks = matches!(name, "prmt" | "bfi");
        match name {
            "and" => each_width!(ty, T => self.binary(|a: T, b: T| a & b)),
            "or" => each_width!(ty, T => self.binary(|a: T, b: T| a | b)),
            "xor" => each_width!(ty, T => self.binary(|a: T, b: T| a ^ b)),
            "not" => each_width!(ty, T => self.unary(|a: T| !a)),
            "cnot" => self.exact(ty, [ty], |[a]| (a == 0).into()),
            "shl" => {
                self.effects.stride =
                    self.literal(2).and_then(|count| 1_u64.checked_shl(count as u32));
                each_width!(ty, T => self.binary(T::unbounded_shl))
            }
            "shr" => each_integer!(ty, T => self.binary(T::unbounded_shr)),
            "shf" => {
                let (left, clamps) = (self.opcode.one_of(&["l", "r"])? == "l", self.clamps()?);
                self.ternary(move |low: u32, high: u32, count: u32| {
                    let count = if clamps { count.min(32) } else { count % 32 };
                    ((u64::from(high) << 32 | u64::from(low))
                        >> if left { 32 - count } else { count }) as u32
                })
            }
            "popc" if bits == 32 => self.unary(u32::count_ones),
            "clz" if bits == 32 => self.unary(u32::leading_zeros),
            "bfe" if ty == U32 => self.ternary(|a: u32, start: u32, length: u32| {
                a.unbounded_shr(start & 0xff) & !u32::MAX.unbounded_shl(length & 0xff)
            }),
            "popc" => self.exact(U32, [ty], |[a]| a.count_ones().into()),
            "clz" => self.exact(U32, [ty], move |[a]| i128::from(a.leading_zeros()) - (128 - bits)),
            "brev" => self.raw(ty, [ty], move |[a]| a.reverse_bits() >> (64 - bits)),
            "bfind" => {
                let as_shift = self.opcode.flag("shiftamt");
                self.exact(U32, [ty], move |[a]| {
                    let highest = a.max(!a).checked_ilog2().map(i128::from);
                    highest.map_or(-1, |bit| if as_shift { bits - 1 - bit } else { bit })
                })
            }
            "bfe" => self.exact(ty, [ty, U32, U32], move |[a, start, length]| {
                let (field, length) = (a >> (start & 0xff).min(64), (length & 0xff).min(64));
                let negative = ty.is_signed() && length > 0 && field >> (length - 1) & 1 != 0;
                if negative { field | !low(length) } else { field & low(length) }
            }),
            "bfi" => self.exact(ty, [ty, ty, U32, U32], |[field, base, start, length]| {
                let start = (start & 0xff).min(64);
                let place = low(length & 0xff) << start;
                base & !place | field << start & place
            }),
            "bmsk" => {
                let clamps = self.clamps()?;
                self.exact(U32, [U32; 2], move |amounts| {
                    let [start, length] =
                        amounts.map(|amount| if clamps { amount.min(32) } else { amount % 32 });
                    low(length) << start
                })
            }
            "szext" => {
                let clamps = self.clamps()?;
                self.exact(ty, [ty, U32], move |[a, length]| {
                    let length = if clamps { length.min(32) } else { length % 32 };
                    let negative = ty.is_signed() && length > 0 && a >> (length - 1) & 1 != 0;
                    if negative { a | !low(length) } else { a & low(length) }
                })
            }
            "fns" => self.exact(U32, [U32, U32, Type::Signed(32)], |[mask, base, offset]| {
                let walk =
                    (0..if offset == 0 { 1 } else { 32 }).map(|step| base + step * offset.signum());
                let mut set = walk.filter(|bit| (0..32).contains(bit) && mask >> bit & 1 != 0);
                set.nth((offset.abs() - 1).max(0) as usize).unwrap_or(-1)
            }),
            "lop3" => self.raw(U32, [U32; 4], |[a, b, c, table]| {
                let term = |row: u64| {
                    [(4, a), (2, b), (1, c)]
                        .iter()
                        .fold(!0, |term, &(bit, x)| term & if row & bit != 0 { x } else { !x })
                };
                (0..8).filter(|row| table >> row & 1 != 0).fold(0, |result, row| result | term(row))
            }),
            "prmt" => self.permutation(),
            _ => None,
        }
    }

    fn clamps(&mut self) -> Option<bool> {
        Some(self.opcode.one_of(&["wrap", "clamp"])? == "clamp")
    }

    fn logic(&mut self) -> Option<Step> {
        let combine: fn(u32, u32) -> u32 = match self.opcode.name {
            "and" => |a, b| a & b,
            "or" => |a, b| a | b,
            "xor" => |a, b| a ^ b,
            "not" => |a, _| !a,
            "mov" => |a, _| a,
            _ => return None,
        };
        let last = if matches!(self.opcode.name, "not" | "mov") { 1 } else { 2 };
        let [a, b, target] = [
            self.input(1, bool::TYPE)?,
            self.input(last, bool::TYPE)?,
            self.output(0, bool::TYPE)?,
        ]
        .map(|row| row.index);
        Some(Step::compute(
            #[inline(always)]
            move |registers, mask| {
                let result = combine(*bool::row(registers, a), *bool::row(registers, b));
                bool::store(registers, target, mask, result);
            },
        ))
    }

    fn permutation(&mut self) -> Option<Step> {
        // Given the selector and the position of a byte in the result, `source` says which byte of
        // the operands goes there.
        let source: fn(u64, u64) -> u64 =
            match self.opcode.one_of(&["f4e", "b4e", "rc8", "ecl", "ecr", "rc16"]) {
                None => |selector, i| selector >> (4 * i) & 15,
                Some("f4e") => |selector, i| selector % 4 + i,
                Some("b4e") => |selector, i| (selector % 4 + 8 - i) % 8,
                Some("rc8") => |selector, _| selector % 4,
                Some("ecl") => |selector, i| i.max(selector % 4),
                Some("ecr") => |selector, i| i.min(selector % 4),
                Some(_) => |selector, i| selector % 2 * 2 + i % 2,
            };
        self.raw(U32, [U32; 3], move |[a, b, selector]| {
            let byte = |source: u64| {
                let byte = (b << 32 | a) >> (source % 8 * 8) & 0xff;
                if source < 8 { byte } else { (byte >> 7) * 0xff }
            };
            (0..4).fold(0, |word, i| word | byte(source(selector, i)) << (8 * i))
        })
    }
}
