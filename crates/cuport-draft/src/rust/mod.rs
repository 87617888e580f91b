//! The Rust that a draft consists of. Its types, literals and names of items stay tokens of their own
//! until the module is printed, so that the instances of a template can be compared and made one.

mod generics;
mod items;
mod value;

use std::fmt;
use std::rc::Rc;

pub use self::items::identifier;
pub(crate) use self::items::{Item, ItemId, ItemKind, Items};
pub(crate) use self::value::{Level, Value};
use crate::tree::{Number, Type};

/// How deep a drafted kernel may recurse. The 1 KiB of stack that CUDA gives a thread holds fewer calls.
const MAX_DEPTH: u32 = 64;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Token {
    Text(Rc<str>),
    /// The type of a number.
    Type(Type),
    Literal(Number, Type, Rc<str>),
    /// An array's length.
    Length(u64),
    /// A template's parameter, with its value and its type.
    Parameter(Rc<str>, Number, Type),
    Item(ItemId),
    /// An item's name without its generic arguments.
    Bare(ItemId),
    /// The two ends of a cast from one type of number to another. The flag says that the operand would
    /// need parentheses before a method.
    CastStart([Type; 2], bool),
    CastEnd([Type; 2], bool),
    /// The places in an item for its own name, for its generic parameters after this lifetime, and for the
    /// parameters that are constants instead.
    Name,
    Generics(&'static str),
    Constants,
    Attribute(Attribute),
}

/// What stands above a function.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Attribute {
    pub(crate) is_kernel: bool,
    pub(crate) is_fused: bool,
    pub(crate) is_wrapping: bool,
    pub(crate) recurses: bool,
    /// The lists of a generic kernel's arguments.
    pub(crate) instances: Option<String>,
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings = [
            self.instances.as_ref().map(|lists| format!("instances({lists})")),
            self.is_fused.then(|| "fused".into()),
            self.is_wrapping.then(|| "wrapping".into()),
            self.recurses.then(|| format!("max_depth = {MAX_DEPTH}")),
        ];
        match Vec::from_iter(settings.into_iter().flatten()).join(", ") {
            _ if !self.is_kernel => {
                f.write_str(if self.is_wrapping { "#[wrapping]\n" } else { "" })
            }
            settings if settings.is_empty() => writeln!(f, "#[kernel]"),
            settings => writeln!(f, "#[kernel({settings})]"),
        }
    }
}

/// A sequence of tokens, which is cheap to copy and to join.
#[derive(Clone, PartialEq)]
pub(crate) enum Code {
    Token(Token),
    List(Rc<[Code]>),
}

/// Joins its arguments, each of which is `Into<Code>`.
macro_rules! code {
    ($($part:expr),* $(,)?) => { $crate::rust::Code::List([$($crate::rust::Code::from($part)),*].into()) };
}

/// Puts its further arguments in place of the `$` signs in the first.
macro_rules! template {
    ($text:literal $(, $part:expr)* $(,)?) => { $crate::rust::Code::filled($text, [$($crate::rust::Code::from($part)),*]) };
}

pub(crate) use {code, template};

impl Code {
    pub(crate) fn filled<const N: usize>(text: &str, parts: [Self; N]) -> Self {
        let mut parts = parts.into_iter();
        text.split('$').flat_map(|piece| [Some(piece.into()), parts.next()]).flatten().collect()
    }

    pub(crate) fn joined(parts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let separator = Self::from(separator);
        parts.into_iter().flat_map(|part| [separator.clone(), part]).skip(1).collect()
    }

    pub(crate) fn tokens(&self) -> impl Iterator<Item = &Token> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Self::Token(Token::Text(text)) if text.is_empty() => {}
                    Self::Token(token) => return Some(token),
                    Self::List(parts) => pending.extend(parts.iter().rev()),
                }
            }
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.tokens().next().is_none()
    }
}

impl Default for Code {
    fn default() -> Self {
        code![]
    }
}

impl FromIterator<Self> for Code {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self::List(parts.into_iter().collect())
    }
}

macro_rules! conversions {
    ($($type:ty => |$value:ident| $code:expr;)*) => {$(
        impl From<$type> for Code {
            fn from($value: $type) -> Self {
                $code
            }
        }
    )*};
}

conversions! {
    Token => |token| Self::Token(token);
    ItemId => |id| Token::Item(id).into();
    &str => |text| Token::Text(text.into()).into();
    String => |text| Token::Text(text.into()).into();
    &String => |text| text.as_str().into();
    &Code => |code| code.clone();
    Value => |value| value.code;
    &Value => |value| value.code.clone();
}

impl<T: Into<Self>> From<Option<T>> for Code {
    fn from(part: Option<T>) -> Self {
        part.map_or_else(Self::default, Into::into)
    }
}
