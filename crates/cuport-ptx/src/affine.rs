//! Integers that are affine in the thread's index, and the instructions that keep them so.
//!
//! Most addresses and loop counters are a constant plus a multiple of each coordinate of `threadIdx`. Four numbers
//! then stand for the values of all threads in a block. `lower::affine` finds the instructions, and
//! `run::blockwise::forms` carries them out.

use crate::registers::{Bank, Row};

/// What an instruction does to affine operands.
pub(crate) struct Affine {
    pub(crate) operation: Linear,
    /// An instruction with fewer than three repeats its last.
    pub(crate) inputs: [Row; 3],
    pub(crate) output: Row,
    /// Whether no instruction needs the result in each lane, as long as it is affine.
    pub(crate) is_lazy: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Linear {
    /// Adds a constant to its operand.
    Offset(u64),
    Add,
    Subtract,
    Shift,
    Or,
    /// These have a `Sign` if they widen 32 bits to 64.
    Widen(Sign),
    Multiply(Option<Sign>),
    MultiplyAdd(Option<Sign>),
    /// With its result if the first operand is less, equal or greater.
    Compare(Sign, [bool; 3]),
    /// Any other, whose result is the same in all threads if its operands are.
    Uniform,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

/// The value in thread (0, 0, 0), and what each step along an axis adds. They wrap as the register does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Form {
    pub(crate) start: u64,
    pub(crate) slopes: [u64; 3],
}

impl Form {
    #[inline(always)]
    pub(crate) fn uniform(start: u64) -> Self {
        Self { start, slopes: [0; 3] }
    }

    #[inline(always)]
    pub(crate) fn is_uniform(&self) -> bool {
        self.slopes[0] | self.slopes[1] | self.slopes[2] == 0
    }

    #[inline(always)]
    pub(crate) fn is_parallel_to(&self, other: &Self) -> bool {
        self.with(*other, |own, other| own ^ other).is_uniform()
    }

    #[inline(always)]
    fn with(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        let slope = |axis: usize| combine(self.slopes[axis], other.slopes[axis]);
        Self { start: combine(self.start, other.start), slopes: [slope(0), slope(1), slope(2)] }
    }

    #[inline(always)]
    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        self.with(self, |own, _| change(own))
    }

    /// The one way to write it for a row of `bank`.
    #[inline(always)]
    pub(crate) fn within(self, bank: Bank) -> Self {
        if bank == Bank::Wide { self } else { self.map(|it| it as i32 as u64) }
    }

    /// The least and the greatest value in a block, unless it wraps between two threads. `last` is the last
    /// thread's index.
    #[inline(always)]
    pub(crate) fn range(self, bank: Bank, sign: Sign, last: [u64; 3]) -> Option<[i128; 2]> {
        let (Self { start, slopes }, bits) =
            (self.within(bank), if bank == Bank::Wide { 64 } else { 32 });
        let (start, floor) = match sign {
            Sign::Signed => (i128::from(start as i64), -1 << (bits - 1)),
            Sign::Unsigned => (i128::from(start & u64::MAX >> (64 - bits)), 0),
        };
        let (mut down, mut up) = (0_i64, 0_i64);
        for axis in 0..3 {
            let span = (slopes[axis] as i64).checked_mul(last[axis] as i64)?;
            (down, up) = (down.checked_add(span.min(0))?, up.checked_add(span.max(0))?);
        }
        let [least, most] = [start + i128::from(down), start + i128::from(up)];
        (least >= floor && most < floor + (1 << bits)).then_some([least, most])
    }

    #[inline(always)]
    fn widened(self, sign: Option<Sign>, last: [u64; 3]) -> Option<Self> {
        let Some(sign) = sign else { return Some(self) };
        self.range(Bank::Narrow, sign, last)?;
        let own = self.within(Bank::Narrow);
        Some(if sign == Sign::Signed {
            own
        } else {
            Self { start: own.start as u32 as u64, ..own }
        })
    }

    #[inline(always)]
    fn times(self, other: Self, sign: Option<Sign>, last: [u64; 3]) -> Option<Self> {
        let [form, factor] = if other.is_uniform() { [self, other] } else { [other, self] };
        let factor = Some(factor).filter(Self::is_uniform)?.widened(sign, last)?.start;
        Some(form.widened(sign, last)?.map(|it| it.wrapping_mul(factor)))
    }

    /// Whether all its bits lie below those of `other`, in every thread.
    fn is_below(self, other: Self, bank: Bank, last: [u64; 3]) -> bool {
        let zeros = other.slopes.iter().fold(other.start, |all, it| all | it).trailing_zeros();
        self.range(bank, Sign::Unsigned, last).is_some_and(|[_, most]| most >> zeros == 0)
    }
}

impl Affine {
    /// The form of the result, if it has one. That of a comparison is 0 or 1.
    #[inline(always)]
    pub(crate) fn apply(&self, [a, b, c]: [Form; 3], last: [u64; 3]) -> Option<Form> {
        let bank = self.inputs[0].bank;
        let form = match self.operation {
            Linear::Offset(constant) => Form { start: a.start.wrapping_add(constant), ..a },
            Linear::Add => a.with(b, u64::wrapping_add),
            Linear::Subtract => a.with(b, u64::wrapping_sub),
            Linear::Shift if b.is_uniform() => a.map(|it| it.unbounded_shl(b.start as u32)),
            Linear::Or if a.is_uniform() && b.is_uniform() => Form::uniform(a.start | b.start),
            Linear::Or if a.is_below(b, bank, last) || b.is_below(a, bank, last) => {
                a.with(b, u64::wrapping_add)
            }
            Linear::Widen(sign) => a.widened(Some(sign), last)?,
            Linear::Multiply(sign) => a.times(b, sign, last)?,
            Linear::MultiplyAdd(sign) => a.times(b, sign, last)?.with(c, u64::wrapping_add),
            Linear::Compare(sign, [less, equal, greater]) => {
                let (a, b) = (a.range(bank, sign, last)?, b.range(bank, sign, last)?);
                let may_be = [a[0] < b[1], a[0] <= b[1] && b[0] <= a[1], a[1] > b[0]];
                let gives = |result: bool| {
                    (may_be[0] && less == result)
                        || (may_be[1] && equal == result)
                        || (may_be[2] && greater == result)
                };
                (gives(true) != gives(false)).then(|| Form::uniform(gives(true).into()))?
            }
            Linear::Shift | Linear::Or | Linear::Uniform => return None,
        };
        Some(form.within(self.output.bank))
    }
}
