//! Turns a function of one lane's values into a `Step` for the whole warp.
//!
//! `unary`, `binary` and `ternary` work on whole rows of one Rust type, which the compiler
//! vectorises. They are for frequent instructions. `lanewise`, `raw` and `exact` are more general
//! but slower, since they visit one active lane after another.

use cuport_syntax::ptx::Type;

use super::Decoder;
use crate::program::Step;
use crate::registers::nans::NanSource;
use crate::registers::{Compute, Mask, Registers, Row, Value, lanes};

pub(super) fn lanewise<const I: usize, const O: usize>(
    outputs: [Row; O],
    inputs: [Row; I],
    compute: impl Fn([u64; I]) -> [u64; O] + Send + Sync + 'static,
) -> Step {
    Step::Compute(Compute::new(move |registers, mask| {
        for lane in lanes(mask) {
            let results = compute(inputs.map(|row| registers.get(row, lane)));
            outputs.iter().zip(results).for_each(|(&row, result)| registers.set(row, lane, result));
        }
    }))
}

/// The low 32 bits of a whole number whose magnitude is below 2^51. Adding 1.5 * 2^52 moves the
/// number into the low bits of the fraction. Unlike a cast, that compiles to vector code.
#[inline(always)]
pub(super) fn low_bits(whole: f64) -> u32 {
    (whole + (3_u64 << 51) as f64).to_bits() as u32
}

macro_rules! typed {
    ($name:ident: $($position:literal $row:ident $Type:ident),*) => {
        pub(super) fn $name<D: Value, $($Type: Value),*>(&mut self, compute: impl Fn($($Type),*) -> D + Send + Sync + 'static) -> Option<Step> {
            $(let $row = self.input($position, $Type::TYPE)?.index;)*
            let target = self.output(0, D::TYPE).filter(|_| self.operands.len() == 1 + [$($row),*].len())?.index;
            Some(Step::compute(#[inline(always)] move |registers, mask| {
                $(let $row = $Type::row(registers, $row);)*
                let results = D::collect(|lane| compute($($Type::lane($row, lane)),*));
                D::store(registers, target, mask, results);
            }))
        }
    };
}

/// As `typed`, for float arithmetic. `quick` may give any NaN. If it gives one, `exact` computes the row again with
/// the bits that a GPU gives, and the frame's log of NaNs is told.
macro_rules! float {
    ($name:ident: $($position:literal $row:ident $Type:ident),*) => {
        pub(super) fn $name<T: Value + Into<f64> + PartialEq>(
            &mut self,
            quick: impl Fn($($Type),*) -> T + Send + Sync + 'static,
            exact: impl Fn($($Type),*) -> T + Send + Sync + 'static,
        ) -> Option<Step> {
            $(let $row = self.input($position, T::TYPE)?;)*
            let target = self.output(0, T::TYPE).filter(|_| self.operands.len() == 1 + [$($row),*].len())?;
            let name = NAMES.into_iter().find(|&it| it == self.opcode.name).unwrap_or_default();
            let maker = NanSource { name, place: self.place, target };
            let with_nans = Compute::new(move |registers, mask| {
                let results = {
                    $(let $row = T::row(registers, $row.index);)*
                    T::collect(|lane| exact($(T::lane($row, lane)),*))
                };
                log::<T>(registers, maker, mask, &results, &[$($row),*]);
                T::store(registers, target.index, mask, results);
            });
            Some(Step::compute(#[inline(always)] move |registers, mask| {
                $(let $row = T::row(registers, $row.index);)*
                let results = T::collect(|lane| quick($(T::lane($row, lane)),*));
                if nans::<T>(&results) & mask != 0 {
                    return with_nans.run(registers, mask);
                }
                T::store(registers, target.index, mask, results);
            }))
        }
    };
}

const NAMES: [&str; 14] = [
    "add", "sub", "mul", "fma", "mad", "div", "rcp", "sqrt", "rsqrt", "ex2", "lg2", "tanh", "sin",
    "cos",
];

#[inline(always)]
#[allow(clippy::eq_op)] // Only a NaN differs from itself.
fn nans<T: Value + PartialEq>(row: &T::Lanes) -> Mask {
    bool::collect(|lane| T::lane(row, lane) != T::lane(row, lane))
}

#[inline(never)]
fn log<T: Value + Into<f64> + PartialEq>(
    registers: &mut Registers,
    maker: NanSource,
    mask: Mask,
    results: &T::Lanes,
    operands: &[Row],
) {
    let lanes = nans::<T>(results) & mask;
    let new = if lanes == 0 { 0 } else { registers.nans.take_new(maker.target, lanes) };
    if new != 0 {
        let values = |&row: &Row| {
            (row, std::array::from_fn(|lane| T::lane(T::row(registers, row.index), lane).into()))
        };
        let operands = operands.iter().map(values).collect();
        registers.nans.add(maker, new, operands);
    }
}

impl Decoder<'_, '_, '_> {
    float!(float_unary: 1 a T);
    float!(float_binary: 1 a T, 2 b T);
    float!(float_ternary: 1 a T, 2 b T, 3 c T);
    typed!(unary: 1 a A);
    typed!(binary: 1 a A, 2 b B);
    typed!(ternary: 1 a A, 2 b B, 3 c C);

    /// The rows of the source operands, which are all but the first operand.
    pub(super) fn inputs<const N: usize>(&mut self, types: [Type; N]) -> Option<[Row; N]> {
        let rows = self.operands.get(1..).filter(|rest| rest.len() == N)?.iter().zip(types);
        rows.map(|(operand, ty)| self.read(operand, ty))
            .collect::<Option<Vec<Row>>>()?
            .try_into()
            .ok()
    }

    /// Makes a step from a function that maps the operands' bits to the result's bits.
    pub(super) fn raw<const N: usize>(
        &mut self,
        result: Type,
        types: [Type; N],
        compute: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Option<Step> {
        let inputs = self.inputs(types)?;
        Some(lanewise([self.write(self.operands.first()?, result)?], inputs, move |values| {
            [compute(values)]
        }))
    }

    /// Makes a step from a function on the operands' integer values. It computes in `i128`, and its
    /// result is then cut to the width of `result`.
    pub(super) fn exact<const N: usize>(
        &mut self,
        result: Type,
        types: [Type; N],
        compute: impl Fn([i128; N]) -> i128 + Send + Sync + 'static,
    ) -> Option<Step> {
        self.raw(result, types, move |raw| {
            result.value(compute(std::array::from_fn(|i| types[i].value(raw[i]))) as u64) as u64
        })
    }
}

/// Evaluates an expression with `$T` as the Rust type of the integer type `$ty`.
macro_rules! each_integer {
    ($ty:expr, $T:ident => $body:expr) => {
        each_integer!($ty, $T => $body; Unsigned 16 u16, Unsigned 32 u32, Unsigned 64 u64, Signed 16 i16, Signed 32 i32, Signed 64 i64)
    };
    ($ty:expr, $T:ident => $body:expr; $($kind:ident $bits:literal $rust:ty),*) => {
        match $ty {
            $(Type::$kind($bits) => {
                type $T = $rust;
                $body
            })*
            _ => None,
        }
    };
}

/// Like `each_integer`, but `$T` is only `u32` or `u64`. That is enough for operations such as
/// addition, where the low bits of the result depend only on the low bits of the operands.
macro_rules! each_width {
    ($ty:expr, $T:ident => $body:expr) => {
        $crate::lower::compute::each_integer!(Type::Unsigned($ty.bits().max(32)), $T => $body; Unsigned 32 u32, Unsigned 64 u64)
    };
}

pub(super) use {each_integer, each_width};
