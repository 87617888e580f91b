//! The values of constant expressions.

use super::{Node, Op, Type};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Number {
    Whole(i128),
    Real(f64),
}

/// The least and the greatest value of an integer type.
fn range(ty: &Type) -> [i128; 2] {
    match *ty {
        Type::Whole(true, bits) => [-1 << (bits - 1), (1 << (bits - 1)) - 1],
        _ => [0, (1 << ty.bits()) - 1],
    }
}

impl Number {
    pub(crate) fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    pub(crate) fn whole(self) -> Option<i128> {
        if let Self::Whole(whole) = self { Some(whole) } else { None }
    }

    /// The number as a `ty`, converted as a GPU does it.
    pub(crate) fn converted(self, ty: &Type) -> Self {
        match (self, ty) {
            (_, Type::Bool) => Self::Whole((self.real() != 0.0).into()),
            (Self::Whole(whole), Type::Real(32)) => Self::Real((whole as f32).into()),
            (_, Type::Real(32)) => Self::Real((self.real() as f32).into()),
            (_, Type::Real(_)) => Self::Real(self.real()),
            (Self::Real(real), _) => {
                let [least, most] = range(&Type::Whole(range(ty)[0] < 0, ty.bits().max(32)));
                Self::Whole((real as i128).clamp(least, most)).converted(ty)
            }
            (Self::Whole(whole), _) => {
                let [least, most] = range(ty);
                Self::Whole((whole - least).rem_euclid(most - least + 1) + least)
            }
        }
    }

    /// Whether `ty` holds the number as it is.
    pub(crate) fn fits(self, ty: &Type) -> bool {
        self.converted(ty) == self
    }
}

fn compared<T: PartialOrd>(operator: &str, a: T, b: T) -> Option<Number> {
    let all = [
        ("<", a < b),
        ("<=", a <= b),
        (">", a > b),
        (">=", a >= b),
        ("==", a == b),
        ("!=", a != b),
    ];
    all.into_iter()
        .find(|(sign, _)| *sign == operator)
        .map(|(_, holds)| Number::Whole(holds.into()))
}

fn binary(operator: &str, operands: [Number; 2], ty: &Type) -> Option<Number> {
    let [Number::Whole(a), Number::Whole(b)] = operands else {
        let [a, b] = operands.map(Number::real);
        let all = [("+", a + b), ("-", a - b), ("*", a * b), ("/", a / b)];
        let found = all.into_iter().find(|(sign, _)| *sign == operator);
        return found
            .map_or(compared(operator, a, b), |(_, real)| Some(Number::Real(real).converted(ty)));
    };
    let amount = || u32::try_from(b).ok().filter(|&amount| amount < ty.bits());
    let whole = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a.checked_mul(b)?,
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b).filter(|_| b != -1)?,
        "&" | "&&" => a & b,
        "|" | "||" => a | b,
        "^" => a ^ b,
        "<<" => return Some(Number::Whole(a << amount()?).converted(ty)),
        ">>" => a >> amount()?,
        _ => return compared(operator, a, b),
    };
    Some(Number::Whole(whole)).filter(|number| number.fits(ty))
}

impl Node {
    /// The value of a constant expression in which nothing overflows.
    pub(crate) fn number(&self) -> Option<Number> {
        let operand = |index: usize| self.children[index].number();
        self.ty.is_number().then_some(())?;
        match self.kind {
            Op::Number(number, _) => Some(number.converted(&self.ty)),
            Op::Constant(_) | Op::Parameter(_) | Op::Convert | Op::Unary("+") => {
                Some(operand(0)?.converted(&self.ty))
            }
            Op::Unary("-") => binary("*", [operand(0)?, Number::Whole(-1)], &self.ty),
            Op::Unary("~") => Some(Number::Whole(!operand(0)?.whole()?).converted(&self.ty)),
            Op::Unary("!") => Some(Number::Whole(1 - operand(0)?.whole()?)),
            Op::Binary(operator) => binary(operator, [operand(0)?, operand(1)?], &self.ty),
            Op::Choice => [operand(2)?, operand(1)?].get(operand(0)?.whole()? as usize).copied(),
            _ => None,
        }
    }

    /// The value of an integer constant that is the same in all instances of a template.
    pub(crate) fn fixed(&self) -> Option<i128> {
        self.number()?.whole().filter(|_| !self.all().any(|it| matches!(it.kind, Op::Parameter(_))))
    }
}
