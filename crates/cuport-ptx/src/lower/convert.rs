//! Moves, and conversions between types and between address spaces.

use cuport_syntax::ptx::{Operand, Space, Type};

use super::Decoder;
use super::compute::{each_width, lanewise, low_bits};
use super::float::{SINGLE_NAN, saturated, single};
use crate::memory::{space_of, window};
use crate::program::Step;
use crate::registers::{Compute, LANES, Row, Value};
use crate::rounding::{Format, Mode, Rounding};

impl<'a> Decoder<'_, 'a, '_> {
    pub(super) fn copy(&mut self) -> Option<Step> {
        if self.opcode.flag("b128") {
            return self.wide_copy();
        }
        let ty = self.opcode.ty()?;
        let step = match self.operands {
            _ if ty == Type::Predicate => self.bitwise(ty),
            // A Rust kernel reads `%clock` only to check now and then whether another thread has
            // panicked. The emulator ends the launch at a panic anyway, so it gives a constant. A
            // changing clock would make an endless wait look like progress.
            [_, Operand::Name("%clock", 0)] if self.names.linker.is_rust => {
                self.output(0, ty).map(|row| lanewise([row], [], |[]| [u32::MAX.into()]))
            }
            [_, Operand::Name("%clock" | "%clock64" | "%globaltimer", 0)] => {
                self.output(0, ty).map(Step::Clock)
            }
            [Operand::List(parts), whole] => self.repack(ty, parts, std::slice::from_ref(whole)),
            [whole, Operand::List(parts)] => self.repack(ty, std::slice::from_ref(whole), parts),
            [_, Operand::Number(number)] => {
                let bits = number.bits_as(ty);
                each_width!(ty, T => self.unary(move |_: T| bits as T))
            }
            _ => {
                self.effects.summands = 0..1;
                each_width!(ty, T => self.unary(|a: T| a))
            }
        };
        self.effects.repacks = true;
        step
    }

    /// Joins two 64-bit words into a `.b128` register, or splits one.
    fn wide_copy(&mut self) -> Option<Step> {
        let (targets, sources) = match self.operands {
            [Operand::List(parts), whole] if parts.len() == 2 => (
                [self.write(&parts[0], Type::U64)?, self.write(&parts[1], Type::U64)?],
                self.wide_register(whole, true)?,
            ),
            [whole, Operand::List(parts)] if parts.len() == 2 => (
                self.wide_register(whole, false)?,
                [self.read(&parts[0], Type::U64)?, self.read(&parts[1], Type::U64)?],
            ),
            _ => return None,
        };
        self.effects.repacks = true;
        Some(Step::Compute(Compute::new(move |registers, mask| {
            for (to, from) in targets.into_iter().zip(sources) {
                let words = registers.widened(from);
                registers.fill(to, mask, |lane| words[lane]);
            }
        })))
    }

    /// Joins `sources` into one word of type `ty`, and splits that among `targets`.
    fn repack(
        &mut self,
        ty: Type,
        targets: &[Operand<'a>],
        sources: &[Operand<'a>],
    ) -> Option<Step> {
        let part = |count: usize| {
            ty.bits().checked_div(count as u32).filter(|&bits| bits >= 8).map(Type::Unsigned)
        };
        let (from, to) = (part(sources.len())?, part(targets.len())?);
        let sources: Vec<Row> =
            sources.iter().map(|source| self.read(source, from)).collect::<Option<_>>()?;
        let targets: Vec<Row> =
            targets.iter().map(|target| self.write(target, to)).collect::<Option<_>>()?;
        Some(Step::compute(
            #[inline(always)]
            move |registers, mask| {
                let mut words = [0_u64; LANES];
                for (&row, shift) in sources.iter().zip((0..).step_by(from.bits() as usize)) {
                    let (parts, ones) = (registers.widened(row), u64::MAX >> (64 - from.bits()));
                    words = u64::collect(|lane| {
                        words[lane] | (parts[lane] & ones).unbounded_shl(shift)
                    });
                }
                for (&row, shift) in targets.iter().zip((0..).step_by(to.bits() as usize)) {
                    registers.fill(row, mask, |lane| words[lane].unbounded_shr(shift));
                }
            },
        ))
    }

    pub(super) fn address_space(&mut self) -> Option<Step> {
        let space = self.opcode.take(Space::named)?;
        if self.opcode.name == "isspacep" {
            return self.unary(move |address: u64| space_of(address) == space);
        }
        self.opcode.ty().filter(|&ty| ty == Type::U64)?;
        let shift =
            if self.opcode.flag("to") { window(space).wrapping_neg() } else { window(space) };
        (self.effects.summands, self.effects.repacks) = (0..1, true);
        self.unary(move |address: u64| address.wrapping_add(shift))
    }

    pub(super) fn convert(&mut self) -> Option<Step> {
        use Type::{Float, Predicate, Signed, Unsigned};
        let (to, from) = (self.opcode.ty()?, self.opcode.ty()?);
        let (mode, whole) = (self.opcode.rounding(""), self.opcode.rounding("i"));
        let (flush, saturates) = (self.opcode.flag("ftz"), self.opcode.flag("sat"));
        self.effects.repacks = !matches!(to, Float(_)) && !matches!(from, Float(_));
        let typed = match (to, from, mode.or(whole)) {
            (Float(32), Float(32), None) if saturates && !flush => {
                self.unary(|a: f32| if a > 0.0 { a.min(1.0) } else { 0.0 })
            }
            _ if flush || saturates => None,
            (Signed(64) | Unsigned(64), Signed(32), _) => self.unary(|a: i32| i64::from(a)),
            (Signed(64) | Unsigned(64), Unsigned(32), _) => self.unary(|a: u32| u64::from(a)),
            (Signed(32) | Unsigned(32), Signed(64) | Unsigned(64), _) => {
                self.unary(|a: u64| a as u32)
            }
            (Float(32), Signed(32), Some(Mode::Nearest)) => self.unary(|a: i32| a as f32),
            (Float(32), Unsigned(32), Some(Mode::Nearest)) => self.unary(|a: u32| a as f32),
            (Float(64), Signed(32), _) => self.unary(|a: i32| f64::from(a)),
            (Signed(32) | Unsigned(32), Float(32), Some(Mode::Zero | Mode::Nearest)) => {
                let [least, most] = [i128::MIN, i128::MAX].map(|end| to.saturate(end) as f64);
                let cut = move |whole: f32| {
                    let whole = f64::from(if whole.is_nan() { 0.0 } else { whole });
                    let whole = if whole > least { whole } else { least };
                    low_bits(if whole < most { whole } else { most })
                };
                match whole {
                    Some(Mode::Zero) => self.unary(move |a: f32| cut(a.trunc())),
                    _ => self.unary(move |a: f32| cut(a.round_ties_even())),
                }
            }
            (Float(32), Float(32), Some(_)) => match whole {
                Some(Mode::Nearest) => self.unary(|a: f32| single(a.round_ties_even())),
                Some(Mode::Zero) => self.unary(|a: f32| single(a.trunc())),
                Some(Mode::Down) => self.unary(|a: f32| single(a.floor())),
                Some(Mode::Up) => self.unary(|a: f32| single(a.ceil())),
                None => None,
            },
            (Float(32), Unsigned(16), _) => self.unary(|a: u16| f32::from(a)),
            (Float(32), Signed(16), _) => self.unary(|a: i16| f32::from(a)),
            (Signed(16 | 32) | Unsigned(16 | 32), Signed(..=32) | Unsigned(..=32), _) => {
                let extend = |ty: Type, a: u32| {
                    let sign = u32::from(ty.is_signed()) << (ty.bits() - 1);
                    (a & u32::MAX >> (32 - ty.bits()) ^ sign).wrapping_sub(sign)
                };
                self.unary(move |a: u32| extend(to, extend(from, a)))
            }
            // Like the GPU, the CPU keeps a NaN's sign and payload in these two conversions.
            (Float(64), Float(32), _) => self.unary(|a: f32| f64::from(a)),
            (Float(32), Float(64), Some(Mode::Nearest)) => self.unary(|a: f64| a as f32),
            _ => None,
        };
        if typed.is_some() {
            return typed;
        }

        let (source, format) = (Format::of_width(from.bits()), Format::of_width(to.bits()));
        let rounding = Rounding {
            format,
            mode: mode.unwrap_or(Mode::Nearest),
            flush: flush && to == Float(32),
        };
        let finish = move |bits: u64| if saturates { saturated(format, bits) } else { bits };
        let float = move |bits: u64| {
            let value =
                source.value(if flush && from == Float(32) { source.flush(bits) } else { bits });
            match whole {
                _ if value.is_nan() => value,
                None => value,
                Some(Mode::Nearest) => value.round_ties_even(),
                Some(Mode::Zero) => value.trunc(),
                Some(Mode::Down) => value.floor(),
                Some(Mode::Up) => value.ceil(),
            }
        };
        match (to, from) {
            (Predicate, _) | (_, Predicate) => None,
            (Float(_), Float(_)) => self.raw(to, [from], move |[a]| {
                finish(match float(a) {
                    value
                        if !value.is_nan() || from == Float(64) || (to == Float(64) && !flush) =>
                    {
                        rounding.convert(value)
                    }
                    _ if to == Float(64) => {
                        rounding.convert(Format::SINGLE.value(SINGLE_NAN.into()))
                    }
                    _ => format.sign() - 1,
                })
            }),
            (Float(_), _) => {
                self.raw(to, [from], move |[a]| finish(rounding.integer(from.value(a))))
            }
            (_, Float(_)) => self.raw(to, [from], move |[a]| match float(a) {
                value if value.is_nan() && (from == Float(64) || to.bits() == 64) => {
                    to.value(1 << (to.bits() - 1)) as u64
                }
                value => to.saturate(value as i128) as u64,
            }),
            _ => self.exact(to, [from], move |[a]| if saturates { to.saturate(a) } else { a }),
        }
    }
}
