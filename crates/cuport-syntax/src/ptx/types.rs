//! State spaces, types and literals.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Const,
    Shared,
    Local,
    Param,
}

impl Space {
    /// Reads a state space's name, without its dot.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "global" => Self::Global,
            "const" => Self::Const,
            "shared" | "shared::cta" => Self::Shared,
            "local" => Self::Local,
            "param" | "param::entry" | "param::func" => Self::Param,
            _ => return None,
        })
    }
}

/// The type of a register, a variable or an instruction's operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Predicate,
    /// Also the untyped `b8` to `b64`.
    Unsigned(u32),
    Signed(u32),
    Float(u32),
}

impl Type {
    pub const U32: Self = Self::Unsigned(32);
    pub const U64: Self = Self::Unsigned(64);

    /// Reads a type's name, without its dot.
    pub fn named(name: &str) -> Option<Self> {
        let bits = |text: &str| text.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits));
        match name.split_at_checked(1)? {
            ("p", "red") => Some(Self::Predicate),
            ("b" | "u", width) => bits(width).map(Self::Unsigned),
            ("s", width) => bits(width).map(Self::Signed),
            ("f", width) => bits(width).filter(|&bits| bits > 8).map(Self::Float),
            _ => None,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Predicate => 1,
            Self::Unsigned(bits) | Self::Signed(bits) | Self::Float(bits) => bits,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }

    /// The integer in the low bits of `raw`, sign-extended if this type is signed.
    pub fn value(self, raw: u64) -> i128 {
        let unused = 64 - self.bits();
        match self {
            Self::Signed(_) => ((raw << unused) as i64 >> unused).into(),
            _ => (raw << unused >> unused).into(),
        }
    }

    /// The nearest number to `value` in this integer type.
    pub fn saturate(self, value: i128) -> i128 {
        let span = 1_i128 << self.bits();
        if self.is_signed() {
            value.clamp(-span / 2, span / 2 - 1)
        } else {
            value.clamp(0, span - 1)
        }
    }
}

/// A literal, which takes its width from where it is used.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number {
    Integer(u64),
    Single(u32),
    Double(f64),
}

impl Number {
    pub fn bits_as(self, ty: Type) -> u64 {
        match (self, ty) {
            (Self::Integer(value), Type::Float(_)) => Self::Double(value as i64 as f64).bits_as(ty),
            (Self::Integer(value), _) => value,
            (Self::Single(bits), Type::Float(64)) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::Single(bits), _) => bits.into(),
            (Self::Double(value), _) if ty.bits() == 64 => value.to_bits(),
            (Self::Double(value), _) => (value as f32).to_bits().into(),
        }
    }
}
