//! A Rust expression, and the operators and conversions that keep C's meaning. Integer operators are
//! written as they are, for a function that is marked `wrapping`.

use super::{Code, Token, code, template};
use crate::tree::{BYTE, INT, Number, Type};

/// The precedence of a Rust expression, from the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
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
pub(crate) struct Value {
    pub(crate) code: Code,
    pub(crate) level: Level,
    pub(crate) ty: Type,
    /// If Rust infers the type of `code` from its context, as for `2 * 3`, this is the same expression
    /// with an explicit type, such as `2_i32 * 3`.
    typed: Option<Code>,
    /// The value of a literal, and whether that is written in hexadecimal.
    literal: Option<(Number, bool)>,
    /// Whether it ends in a cast, after which Rust would read a `<` as the start of generic arguments.
    ends_in_type: bool,
    /// For a test of equality, the opposite test.
    opposite: Option<Code>,
}

fn level_of(operator: &str) -> Level {
    match operator {
        "||" => Level::Or,
        "&&" => Level::And,
        "|" => Level::BitOr,
        "^" => Level::BitXor,
        "&" => Level::BitAnd,
        "<<" | ">>" => Level::Shift,
        "+" | "-" => Level::Sum,
        "*" | "/" | "%" => Level::Product,
        _ => Level::Comparison,
    }
}

impl Value {
    pub(crate) fn new(code: impl Into<Code>, level: Level, ty: &Type) -> Self {
        Self {
            code: code.into(),
            level,
            ty: ty.clone(),
            typed: None,
            literal: None,
            opposite: None,
            ends_in_type: level == Level::Cast,
        }
    }

    pub(crate) fn atom(code: impl Into<Code>, ty: &Type) -> Self {
        Self::new(code, Level::Atom, ty)
    }

    pub(crate) fn literal(number: Number, ty: &Type, is_hex: bool) -> Self {
        let (number, name) = (number.converted(ty), ty.number());
        let text = match (number, ty) {
            (_, Type::Bool) => {
                return Self {
                    literal: Some((number, false)),
                    ..Self::atom((number.real() != 0.0).to_string(), ty)
                };
            }
            (Number::Whole(whole @ 10..), _) if is_hex => format!("{whole:#x}"),
            (Number::Whole(whole), _) => whole.to_string(),
            (Number::Real(real), _) if real.is_nan() => {
                return Self::atom(format!("{name}::NAN"), ty);
            }
            (Number::Real(real), _) if real.is_infinite() => {
                return Self::atom(
                    format!("{name}::{}INFINITY", if real < 0.0 { "NEG_" } else { "" }),
                    ty,
                );
            }
            (Number::Real(real), Type::Real(32)) => format!("{:?}", real as f32),
            (Number::Real(real), _) => format!("{real:?}"),
        };
        let token = |text: String| Code::from(Token::Literal(number, ty.clone(), text.into()));
        let level = if text.starts_with('-') { Level::Prefix } else { Level::Atom };
        let typed = token(format!("{text}_{name}"));
        Self {
            typed: Some(typed),
            literal: Some((number, is_hex)),
            ..Self::new(token(text), level, ty)
        }
    }

    pub(crate) fn whole(whole: i128, ty: &Type) -> Self {
        Self::literal(Number::Whole(whole), ty, false)
    }

    pub(crate) fn number(&self) -> Option<Number> {
        self.literal.map(|(number, _)| number)
    }

    /// The code, in parentheses if the expression binds less tightly than `level`.
    pub(crate) fn within(&self, level: Level) -> Code {
        if self.level < level { code!["(", self, ")"] } else { self.code.clone() }
    }

    pub(crate) fn with_type(self, ty: &Type) -> Self {
        Self { ty: ty.clone(), ..self }
    }

    pub(crate) fn is_untyped(&self) -> bool {
        self.typed.is_some()
    }

    /// The same value, written so that its type does not depend on its context.
    pub(crate) fn typed(self) -> Self {
        Self { code: self.typed.unwrap_or(self.code), typed: None, literal: None, ..self }
    }

    /// The value for a place that takes any integer, where Rust would infer `i32`.
    pub(crate) fn count(self) -> Self {
        if self.number().is_some_and(|it| it.fits(&INT)) { self } else { self.typed() }
    }

    pub(crate) fn method(
        self,
        name: impl Into<Code>,
        arguments: impl IntoIterator<Item = Self>,
        ty: &Type,
    ) -> Self {
        let list = Code::joined(arguments.into_iter().map(Code::from), ", ");
        Self::atom(template!("$.$($)", self.typed().within(Level::Atom), name.into(), list), ty)
    }

    /// The value as a `usize` or an `isize`. A literal that fits needs no cast.
    pub(crate) fn sized(self, name: &str) -> Self {
        let ty = Type::Whole(name == "isize", 64);
        match self.number() {
            Some(number) if number.fits(&ty) => {
                Self { typed: None, ..Self::literal(number, &ty, false) }
            }
            _ => Self::new(code![self.typed().within(Level::Cast), " as ", name], Level::Cast, &ty),
        }
    }

    /// Converts the value as a GPU does.
    pub(crate) fn converted(self, ty: &Type) -> Self {
        match (&self.ty, ty) {
            (own, _) if own == ty || !ty.is_number() => self,
            _ if let Some((number, is_hex)) = self.literal => Self::literal(number, ty, is_hex),
            (own, Type::Bool) => self.clone().binary("!=", Self::whole(0, own)),
            (Type::Bool, Type::Real(_)) => self.cast(&BYTE).cast(ty),
            (&Type::Real(from), &Type::Whole(_, to)) if [from, to] != [32; 2] => {
                self.method(code!["to::<", Token::Type(ty.clone()), ">"], [], ty)
            }
            _ => self.cast(ty),
        }
    }

    /// A cast with `as`.
    pub(crate) fn cast(self, ty: &Type) -> Self {
        let types = [self.ty.clone(), ty.clone()];
        let is_loose = (Level::Cast..Level::Atom).contains(&self.level);
        let operand = self.typed().within(Level::Cast);
        let start = Token::CastStart(types.clone(), is_loose);
        Self::new(code![start, operand, Token::CastEnd(types, is_loose)], Level::Cast, ty)
    }

    /// Applies one of C's prefix operators.
    pub(crate) fn prefixed(self, operator: &str) -> Self {
        match (operator, self.literal, &self.ty) {
            ("+", ..) => self,
            ("!", ..) if let Some(opposite) = self.opposite.clone() => {
                Self { opposite: Some(self.code), code: opposite, ..self }
            }
            ("-", Some((Number::Whole(whole), _)), _) => Self::whole(-whole, &self.ty),
            ("-", Some((Number::Real(real), _)), _) => {
                Self::literal(Number::Real(-real), &self.ty, false)
            }
            ("-", _, ty @ Type::Whole(false, _)) => self.clone().method("wrapping_neg", [], ty),
            _ => {
                let signed = |value: &Self| {
                    code![if operator == "-" { "-" } else { "!" }, value.within(Level::Atom)]
                };
                let typed = self.is_untyped().then(|| signed(&self.clone().typed()));
                let opposite =
                    (self.ty == Type::Bool && self.level == Level::Atom).then(|| self.code.clone());
                Self { typed, opposite, ..Self::new(signed(&self), Level::Prefix, &self.ty) }
            }
        }
    }

    /// Applies a binary operator. The caller has already applied C's conversions to both operands.
    pub(crate) fn binary(self, operator: &str, other: Self) -> Self {
        let level = level_of(operator);
        // The operands of a bitwise operator keep parentheses that Rust does not need, since few readers
        // know the precedence of these operators.
        let is_grouped = |value: &Self, is_left: bool| {
            let is_mixed = (Level::BitOr..=Level::Shift).contains(&level)
                && value.level != level
                && value.level < Level::Cast;
            value.level < level
                || is_mixed
                || (value.level == level
                    && level > Level::And
                    && (!is_left || level == Level::Comparison))
                || (is_left && value.ends_in_type && ["<", "<<"].contains(&operator))
        };
        let operand = |value: &Self, is_left: bool| {
            if is_grouped(value, is_left) { code!["(", value, ")"] } else { value.code.clone() }
        };
        // Rust does not infer the type of one operand of a shift from the other.
        let other =
            if level == Level::Shift && other.number().is_none() { other.typed() } else { other };
        let with = |left: &Self, operator: &str| {
            code![operand(left, true), format!(" {operator} "), operand(&other, false)]
        };
        let joined = |left: &Self| with(left, operator);
        let typed = (self.is_untyped() && (other.is_untyped() || level == Level::Shift))
            .then(|| joined(&self.clone().typed()));
        let opposite = [["==", "!="], ["!=", "=="]]
            .into_iter()
            .find(|it| it[0] == operator && typed.is_none())
            .map(|it| with(&self, it[1]));
        let ty = if level == Level::Comparison { &Type::Bool } else { &self.ty };
        let value = Self {
            typed,
            opposite,
            ends_in_type: other.ends_in_type && !is_grouped(&other, false),
            ..Self::new(joined(&self), level, ty)
        };
        if level == Level::Comparison || level == Level::Shift { value.typed() } else { value }
    }

    /// `is_chain` says that the second value is a choice too.
    pub(crate) fn choice(condition: &Self, [first, second]: [Self; 2], is_chain: bool) -> Self {
        let other = if is_chain { second.code.clone() } else { code!["{ ", &second, " }"] };
        let written = |first: &Self| {
            template!("if $ { $ } else $", condition.within(Level::Or), first, &other)
        };
        let typed =
            (first.is_untyped() && second.is_untyped()).then(|| written(&first.clone().typed()));
        Self { typed, ..Self::new(written(&first), Level::Block, &first.ty) }
    }

    /// A block that runs `statements` and then has this value.
    pub(crate) fn after(self, statements: Code) -> Self {
        if statements.is_empty() {
            return self;
        }
        let value = self.typed();
        Self::new(template!("{ $ $ }", statements, &value), Level::Block, &value.ty)
    }
}
