//! Comparison and selection.

use cuport_syntax::ptx::{Operand, Type};

use super::Decoder;
use super::compute::{each_integer, each_width, lanewise};
use super::float::flushed;
use crate::program::{Fixed, Step};
use crate::registers::{Bank, Blend, Value};
use crate::rounding::Format;

/// A comparison, as its result in each of four cases: the first operand is less, equal or greater,
/// or the two are unordered because one is a NaN.
#[derive(Clone, Copy)]
pub(super) struct Relation(pub(super) [bool; 4]);

impl Relation {
    pub(super) fn named(word: &str) -> Option<Self> {
        let (ordered, unordered) =
            word.strip_suffix('u').map_or((word, word == "nan"), |stem| (stem, true));
        let [less, equal, greater] = match ordered {
            "eq" => [false, true, false],
            "ne" => [true, false, true],
            "lt" | "lo" => [true, false, false],
            "le" | "ls" => [true, true, false],
            "gt" | "hi" => [false, false, true],
            "ge" | "hs" => [false, true, true],
            "num" => [true; 3],
            "nan" => [false; 3],
            _ => return None,
        };
        Some(Self([less, equal, greater, unordered]))
    }

    fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        self.0[a.partial_cmp(&b).map_or(3, |order| (order as i8 + 1) as usize)]
    }
}

impl Decoder<'_, '_, '_> {
    pub(super) fn comparison(&mut self) -> Option<Step> {
        let relation = self.opcode.take(Relation::named)?;
        let result = if self.opcode.name == "set" { self.opcode.ty()? } else { Type::Predicate };
        let (ty, flush) = (self.opcode.ty()?, self.opcode.flag("ftz"));
        let combine = self.opcode.one_of(&["and", "or", "xor"]);
        if result == Type::Predicate
            && combine.is_none()
            && !flush
            && ty != Type::Float(16)
            && !matches!(self.operands.first()?, Operand::Pair(_))
        {
            return match ty {
                Type::Float(32) => self.plain_comparison::<f32>(relation),
                Type::Float(64) => self.plain_comparison::<f64>(relation),
                _ => each_integer!(ty, T => self.plain_comparison::<T>(relation)),
            };
        }

        let (third, negated) = match combine {
            Some(_) => self.condition(3)?,
            None => (self.names.fixed(Fixed::Constant(1), Bank::Predicate), false),
        };
        let combine: fn(bool, bool) -> bool = match combine {
            Some("or") => |a, b| a | b,
            Some("xor") => |a, b| a ^ b,
            _ => |a, b| a & b,
        };
        let truth = match result {
            Type::Float(32) => 1_f32.to_bits().into(),
            Type::Float(_) => return None,
            _ => u64::MAX,
        };
        let format = Format::of_width(ty.bits());
        let float = move |bits: u64| format.value(if flush { format.flush(bits) } else { bits });
        let inputs = [self.input(1, ty)?, self.input(2, ty)?, third];
        Some(lanewise(self.output_pair(result)?, inputs, move |[a, b, c]| {
            let holds = if matches!(ty, Type::Float(_)) {
                relation.holds(float(a), float(b))
            } else {
                relation.holds(ty.value(a), ty.value(b))
            };
            [holds, !holds].map(|holds| if combine(holds, (c != 0) != negated) { truth } else { 0 })
        }))
    }

    /// The fast path for a simple `setp`. It builds the relation from `<`, `>` and `==`, each
    /// tested on a whole row at a time.
    fn plain_comparison<T: Value + PartialOrd>(&mut self, relation: Relation) -> Option<Step> {
        let [a, b, target] =
            [self.input(1, T::TYPE)?, self.input(2, T::TYPE)?, self.output(0, Type::Predicate)?]
                .map(|row| row.index);
        let is_float = matches!(T::TYPE, Type::Float(_));
        let Relation([less, equal, greater, unordered]) = relation;
        // `>=` is computed as the negation of `<`, and so on, so that integers need only one test.
        // For floats, the negation is what makes a relation true for NaNs.
        let negated = if is_float {
            unordered
        } else {
            u8::from(less) + u8::from(equal) + u8::from(greater) > 1
        };
        let [less, equal, greater] = [less, equal, greater].map(|wanted| wanted != negated);
        Some(Step::compute(
            #[inline(always)]
            move |registers, mask| {
                let (a, b) = (T::row(registers, a), T::row(registers, b));
                let mut result = 0;
                if less {
                    result |= bool::collect(|lane| T::lane(a, lane) < T::lane(b, lane));
                }
                if equal {
                    result |= bool::collect(|lane| T::lane(a, lane) == T::lane(b, lane));
                }
                if greater {
                    result |= bool::collect(|lane| T::lane(a, lane) > T::lane(b, lane));
                }
                bool::store(registers, target, mask, if negated { !result } else { result });
            },
        ))
    }

    pub(super) fn selection(&mut self) -> Option<Step> {
        let ty = self.opcode.ty()?;
        if self.opcode.name == "selp" {
            self.effects.repacks = true;
            let [a, b, first] =
                [self.input(1, ty)?, self.input(2, ty)?, self.input(3, Type::Predicate)?]
                    .map(|it| it.index);
            let target = self.output(0, ty).filter(|_| self.operands.len() == 4)?.index;
            return each_width!(ty, T => Some(Step::compute(#[inline(always)] move |registers, mask| {
                let mut chosen = *T::row(registers, b);
                T::blend(&mut chosen, T::row(registers, a), *bool::row(registers, first));
                T::store(registers, target, mask, chosen);
            })));
        }
        let (test, flush) = (self.opcode.ty()?, self.opcode.flag("ftz"));
        self.raw(ty, [ty, ty, test], move |[a, b, c]| {
            let first = if test.is_signed() {
                test.value(c) >= 0
            } else {
                flushed(f32::from_bits(c as u32), flush) >= 0.0
            };
            if first { a } else { b }
        })
    }
}
