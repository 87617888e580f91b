//! A Rust expression as text, and the arithmetic and the conversions that keep C's meaning.

use crate::syntax::Number;
use crate::types::Type;

/// The precedence of a Rust expression, from the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Block,
    Or,
    And,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
    Prefix,
    Atom,
}

#[derive(Clone)]
pub(super) struct Value {
    pub(super) text: String,
    pub(super) level: Level,
    pub(super) ty: Type,
    /// If Rust infers the type of `text` from its context, as for `2 * 3`, this is the same
    /// expression with an explicit type, such as `2_i32 * 3`.
    typed: Option<String>,
    /// The value, if the expression is a literal.
    pub(super) number: Option<Number>,
    /// An upper bound, if the value is an integer that is never negative. Where the bounds show
    /// that unsigned arithmetic cannot wrap, the draft has `+` in place of `wrapping_add`, and so
    /// on.
    pub(super) most: Option<u64>,
}

fn largest(ty: &Type) -> u64 {
    match *ty {
        Type::Whole(is_signed, bits) => u64::MAX >> (64 - bits + u32::from(is_signed)),
        _ => 1,
    }
}

/// C's integer promotion.
pub(super) fn promoted(ty: &Type) -> Type {
    if matches!(ty, Type::Bool | Type::Whole(_, ..32)) { crate::types::INT } else { ty.clone() }
}

impl Value {
    pub(super) fn new(text: impl Into<String>, level: Level, ty: &Type) -> Self {
        let most = matches!(ty, Type::Bool | Type::Whole(false, _)).then(|| largest(ty));
        Self { text: text.into(), level, ty: ty.clone(), typed: None, number: None, most }
    }

    pub(super) fn atom(text: impl Into<String>, ty: &Type) -> Self {
        Self::new(text, Level::Atom, ty)
    }

    pub(super) fn at_most(self, most: Option<u64>) -> Self {
        Self { most: most.filter(|&most| most <= largest(&self.ty)).or(self.most), ..self }
    }

    /// `number`, converted to `ty` as C does it.
    pub(super) fn literal(number: Number, ty: &Type) -> Self {
        let (whole, real) = match number {
            Number::Whole(whole) => (whole, whole as f64),
            Number::Real(real) => (real as i128, real),
        };
        let (number, text) = match *ty {
            Type::Whole(is_signed, bits) => {
                let shifted = whole << (128 - bits);
                let whole = if is_signed {
                    shifted >> (128 - bits)
                } else {
                    (shifted as u128 >> (128 - bits)) as i128
                };
                let is_mask = whole >= 0xffff
                    && (whole.count_ones().is_multiple_of(4)
                        && format!("{whole:x}").chars().all(|digit| "f0".contains(digit)));
                (
                    Number::Whole(whole),
                    if is_mask { format!("{whole:#x}") } else { whole.to_string() },
                )
            }
            Type::Real(32) if let Number::Whole(whole) = number => {
                (Number::Real((whole as f32).into()), format!("{:?}", whole as f32))
            }
            Type::Real(32) => (Number::Real((real as f32).into()), format!("{:?}", real as f32)),
            Type::Real(_) => (Number::Real(real), format!("{real:?}")),
            _ => {
                return Self {
                    number: Some(Number::Whole((real != 0.0).into())),
                    ..Self::atom((real != 0.0).to_string(), ty)
                };
            }
        };
        if let Some((_, name)) = [("inf", "INFINITY"), ("-inf", "NEG_INFINITY"), ("NaN", "NAN")]
            .iter()
            .find(|(shown, _)| *shown == text)
        {
            return Self::atom(format!("{}::{name}", ty.number()), ty);
        }
        let (level, typed) = (
            if text.starts_with('-') { Level::Prefix } else { Level::Atom },
            Some(format!("{text}_{}", ty.number())),
        );
        let most = if let Number::Whole(whole) = number { u64::try_from(whole).ok() } else { None };
        Self { text, level, ty: ty.clone(), typed, number: Some(number), most }
    }

    /// Writes an integer literal of 10 or more in hexadecimal. Any other value is unchanged.
    pub(super) fn in_hex(self) -> Self {
        let Some(Number::Whole(whole @ 10..)) =
            self.number.filter(|_| matches!(self.ty, Type::Whole(..)))
        else {
            return self;
        };
        Self {
            text: format!("{whole:#x}"),
            typed: Some(format!("{whole:#x}_{}", self.ty.number())),
            ..self
        }
    }

    /// The text, in parentheses if the expression binds less tightly than `level`.
    pub(super) fn within(&self, level: Level) -> String {
        if self.level < level { format!("({})", self.text) } else { self.text.clone() }
    }

    pub(super) fn is_untyped(&self) -> bool {
        self.typed.is_some()
    }

    /// The same value, written so that its type does not depend on its context.
    pub(super) fn typed(self) -> Self {
        Self { text: self.typed.unwrap_or(self.text), typed: None, number: None, ..self }
    }

    pub(super) fn method(self, name: &str, arguments: &[Self], ty: &Type) -> Self {
        let arguments = Vec::from_iter(arguments.iter().map(|argument| &*argument.text)).join(", ");
        Self::atom(format!("{}.{name}({arguments})", self.typed().within(Level::Atom)), ty)
    }

    /// Casts with `as` to the Rust type `name`, which may be one that `Type` lacks, such as
    /// `usize`.
    pub(super) fn spelt_as(self, name: &str, ty: &Type) -> Self {
        Self::new(format!("{} as {name}", self.typed().within(Level::Cast)), Level::Cast, ty)
    }

    pub(super) fn converted(self, ty: &Type) -> Self {
        let most = self.most;
        match (&self.ty, ty) {
            (own, _) if own == ty || !ty.is_number() => self,
            (_, _)
                if let Some(number) = self.number
                    && self.text.starts_with("0x") =>
            {
                Self::literal(number, ty).in_hex()
            }
            (_, _) if let Some(number) = self.number => Self::literal(number, ty),
            (_, Type::Bool) => {
                let zero = Self::literal(Number::Whole(0), &self.ty);
                self.binary("!=", zero)
            }
            (Type::Bool, _) => {
                Self::atom(format!("{}::from({})", ty.number(), self.text), ty).at_most(Some(1))
            }
            // A GPU converts a float to 32 bits first and then narrows it, which matters for a
            // value that is out of range.
            (Type::Real(_), &Type::Whole(is_signed, ..32)) => {
                self.converted(&Type::Whole(is_signed, 32)).converted(ty)
            }
            // `global_x()` is a `usize`, and `as i32` gives the same bits as `as u32 as i32`.
            (_, Type::Whole(true, 32))
                if let Some(index) = self.text.strip_suffix("() as u32").filter(|text| {
                    text.rsplit_once('.').is_some_and(|(_, last)| last.starts_with("global_"))
                }) && self.level == Level::Cast =>
            {
                Self::new(format!("{index}() as i32"), Level::Cast, ty)
            }
            _ => self.spelt_as(&ty.number(), ty).at_most(most),
        }
    }

    /// This integer plus one. A literal is folded, and `n - 1` becomes `n`.
    pub(super) fn successor(self) -> Self {
        let shorter = self
            .text
            .strip_suffix(" - 1")
            .filter(|_| self.level == Level::Sum && !self.is_untyped());
        match (self.number, shorter) {
            (Some(Number::Whole(whole)), _) => Self::literal(Number::Whole(whole + 1), &self.ty),
            (_, Some(shorter)) => Self::new(shorter, Level::Sum, &self.ty),
            _ => self.clone().binary("+", Self::literal(Number::Whole(1), &self.ty)),
        }
    }

    pub(super) fn prefixed(self, operator: &str) -> Self {
        match (operator, self.number, &self.ty) {
            ("+", ..) => self,
            ("-", Some(Number::Whole(whole)), _) => Self::literal(Number::Whole(-whole), &self.ty),
            ("-", Some(Number::Real(real)), _) => Self::literal(Number::Real(-real), &self.ty),
            ("-", _, ty @ Type::Whole(false, _)) => self.clone().method("wrapping_neg", &[], ty),
            _ => {
                let sign = if operator == "-" { '-' } else { '!' };
                let typed = self
                    .is_untyped()
                    .then(|| format!("{sign}{}", self.clone().typed().within(Level::Atom)));
                Self {
                    typed,
                    ..Self::new(
                        format!("{sign}{}", self.within(Level::Atom)),
                        Level::Prefix,
                        &self.ty,
                    )
                }
            }
        }
    }

    /// An upper bound on the mathematical result of `self operator other`, if that cannot be
    /// negative.
    fn bound(&self, operator: &str, other: &Self) -> Option<u64> {
        let exact = |value: &Self| {
            if let Some(Number::Whole(whole)) = value.number {
                u64::try_from(whole).ok()
            } else {
                None
            }
        };
        match operator {
            "+" => self.most?.checked_add(other.most?),
            "*" => self.most?.checked_mul(other.most?),
            "-" => exact(self).filter(|&whole| other.most.is_some_and(|most| most <= whole)),
            "/" => other.most.and(self.most).map(|most| most / exact(other).unwrap_or(1).max(1)),
            "%" => Some(self.most?.min(other.most?)),
            "&" => self.most.into_iter().chain(other.most).min(),
            ">>" => Some(self.most?.checked_shr(exact(other).unwrap_or(0) as u32).unwrap_or(0)),
            "<<" => self.most?.checked_mul(1_u64.checked_shl(other.most?.try_into().ok()?)?),
            "|" | "^" => self.most?.max(other.most?).checked_add(1)?.checked_next_power_of_two(),
            _ => None,
        }
    }

    /// Applies a binary operator. The caller has already applied C's conversions to both operands.
    pub(super) fn binary(self, operator: &str, other: Self) -> Self {
        let level = match operator {
            "||" => Level::Or,
            "&&" => Level::And,
            "|" => Level::BitOr,
            "^" => Level::BitXor,
            "&" => Level::BitAnd,
            "<<" | ">>" => Level::Shift,
            "+" | "-" => Level::Sum,
            "*" | "/" | "%" => Level::Product,
            _ => Level::Comparison,
        };
        let ty = if level == Level::Comparison { Type::Bool } else { self.ty.clone() };
        let most = self
            .bound(operator, &other)
            .filter(|&most| most <= largest(&ty) && matches!(ty, Type::Whole(..)));
        let wrapping = [("+", "wrapping_add"), ("-", "wrapping_sub"), ("*", "wrapping_mul")]
            .into_iter()
            .find(|(sign, _)| *sign == operator);
        if let (Some((_, name)), Type::Whole(false, _), None) = (wrapping, &ty, most) {
            return self.method(name, &[other], &ty);
        }
        // C leaves a shift by the type's width or more undefined, but a GPU shifts all bits out.
        // Programs rely on that, as in `x << 32 - n`.
        if level == Level::Shift && other.most.is_none_or(|most| most >= 8 * ty.size()) {
            let name = if operator == "<<" { "unbounded_shl" } else { "unbounded_shr" };
            return self
                .method(name, &[other.converted(&crate::types::UNSIGNED)], &ty)
                .at_most(most);
        }
        // The operands of a bitwise operator keep parentheses that Rust does not need, since few
        // readers know the precedence of these operators.
        let is_bitwise = (Level::BitOr..=Level::Shift).contains(&level);
        let operand = |value: &Self, is_left: bool| {
            let is_mixed = is_bitwise && value.level != level && value.level < Level::Cast;
            let is_grouped = value.level < level
                || is_mixed
                || (value.level == level && (!is_left || level == Level::Comparison));
            // In `x as u32 < y`, Rust would read the `<` as the start of generic arguments.
            let ends_in_type = is_left
                && ["<", "<<"].contains(&operator)
                && value.text.rsplit(' ').nth(1) == Some("as");
            if is_grouped || ends_in_type {
                format!("({})", value.text)
            } else {
                value.text.clone()
            }
        };
        let joined = |left: &Self, right: &Self| {
            format!("{} {operator} {}", operand(left, true), operand(right, false))
        };
        // Rust does not infer the type of one operand of a shift from the other.
        let other =
            if level == Level::Shift && other.number.is_none() { other.typed() } else { other };
        let is_untyped = self.is_untyped() && (other.is_untyped() || level == Level::Shift);
        let typed = is_untyped.then(|| joined(&self.clone().typed(), &other));
        let value = Self { typed, ..Self::new(joined(&self, &other), level, &ty) }.at_most(most);
        if level == Level::Comparison || level == Level::Shift { value.typed() } else { value }
    }

    pub(super) fn choice(condition: &Self, [first, second]: [Self; 2]) -> Self {
        let written =
            |first: &Self| match second.text.starts_with("if ") && second.level == Level::Block {
                true => format!("if {} {{ {} }} else {}", condition.text, first.text, second.text),
                false => {
                    format!("if {} {{ {} }} else {{ {} }}", condition.text, first.text, second.text)
                }
            };
        let typed =
            (first.is_untyped() && second.is_untyped()).then(|| written(&first.clone().typed()));
        Self { typed, ..Self::new(written(&first), Level::Block, &first.ty) }
            .at_most(first.most.zip(second.most).map(|(a, b)| a.max(b)))
    }

    /// A block that runs `statements` and then has this value.
    pub(super) fn after(self, statements: &str) -> Self {
        let value = self.typed();
        Self::new(format!("{{ {statements} {} }}", value.text), Level::Block, &value.ty)
    }
}
