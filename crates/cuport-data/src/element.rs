//! The type of an array's elements, in the same terms for C++ and for Rust.

use std::fmt;
use std::str::FromStr;

/// The type of one number. The `u8` of `Signed`, `Unsigned` and `Float` is the size in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Number {
    Signed(u8),
    Unsigned(u8),
    Float(u8),
    /// A bit-field, in up to eight bytes.
    Bits {
        shift: u8,
        width: u8,
    },
}

/// A type, described by where its numbers lie and of what kind they are.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Element {
    /// One number.
    Number(Number),
    /// This many bytes that are never compared, such as those of a pointer.
    Ignored(u64),
    /// An array: the type of its items, and their count.
    Array(Box<Element>, u64),
    /// A struct: its name, its size in bytes and its fields. Bytes that are in no field are
    /// padding.
    Struct(String, u64, Vec<Field>),
}

/// A member of a struct.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Field {
    /// The name is empty for a base class, and for an anonymous struct or union.
    pub name: String,
    pub offset: u64,
    pub element: Element,
}

/// Numbers of one kind that lie side by side in an element.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Run {
    pub(crate) offset: usize,
    pub(crate) count: usize,
    pub(crate) number: Number,
}

impl Number {
    /// The size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::Signed(size) | Self::Unsigned(size) | Self::Float(size) => size.into(),
            Self::Bits { shift, width } => usize::from(shift + width).div_ceil(8),
        }
    }

    /// The bits of the number that `bytes` start with.
    #[inline]
    pub fn bits(self, bytes: &[u8]) -> u64 {
        let whole = match bytes[..self.size()] {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            ref odd => odd.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        };
        match self {
            Self::Bits { shift, width } => whole >> shift & u64::MAX >> (64 - width),
            _ => whole,
        }
    }

    /// The value of `bits`, or `None` if this type is not a float.
    #[inline]
    pub fn float(self, bits: u64) -> Option<f64> {
        match self {
            Self::Float(4) => Some(f32::from_bits(bits as u32).into()),
            Self::Float(_) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The value of these bits as an integer.
    #[inline]
    pub fn integer(self, bits: u64) -> i128 {
        match self {
            Self::Signed(size) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)).into(),
            _ => bits.into(),
        }
    }

    /// The value of these bits, which is rounded if it is a large integer.
    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        self.float(bits).unwrap_or_else(|| self.integer(bits) as f64)
    }

    /// The value of these bits, as Rust writes it.
    pub fn shown(self, bits: u64) -> String {
        match self {
            Self::Float(4) => format!("{:?}", f32::from_bits(bits as u32)),
            Self::Float(_) => format!("{:?}", f64::from_bits(bits)),
            _ => self.integer(bits).to_string(),
        }
    }
}

impl FromStr for Number {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let integers =
            [1, 2, 4, 8].into_iter().flat_map(|size| [Self::Signed(size), Self::Unsigned(size)]);
        (integers.chain([Self::Float(4), Self::Float(8)]))
            .find(|number| number.to_string() == name)
            .ok_or("a type is f32, f64, i8, u8, i16, u16, i32, u32, i64 or u64")
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signed(size) => write!(f, "i{}", 8 * size),
            Self::Unsigned(size) => write!(f, "u{}", 8 * size),
            Self::Float(size) => write!(f, "f{}", 8 * size),
            Self::Bits { .. } => f.write_str("bits"),
        }
    }
}

impl Element {
    /// The type that is assumed for memory whose real type is unknown.
    pub const BYTE: Self = Self::Number(Number::Unsigned(1));

    /// An array of `count` bytes, which are compared exactly.
    pub fn bytes(count: u64) -> Self {
        Self::Array(Self::BYTE.into(), count)
    }

    /// Describes a union, which is compared as its largest member.
    ///
    /// If the members do not all hold the same sizes of float, the union is compared as bytes,
    /// because an integer that is read as a float is tiny and would pass under any tolerance. A
    /// union that holds a pointer is not compared at all.
    pub fn union(name: String, size: u64, members: Vec<Field>) -> Self {
        let kinds = |member: &Field| member.element.float_sizes();
        let fields = if members.iter().any(|member| member.element.has_ignored()) {
            Vec::new()
        } else if members.iter().all(|member| kinds(member) == kinds(&members[0])) {
            Vec::from_iter(members.into_iter().rev().max_by_key(|member| member.element.size()))
        } else {
            vec![Field { name: String::new(), offset: 0, element: Self::bytes(size) }]
        };
        Self::Struct(name, size, fields)
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        match self {
            Self::Number(number) => number.size() as u64,
            Self::Ignored(size) | Self::Struct(_, size, _) => *size,
            Self::Array(element, count) => element.size() * count,
        }
    }

    /// The item type of an array, through any levels of nesting. Any other type returns itself.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Array(element, _) => element.innermost(),
            _ => self,
        }
    }

    /// Whether this is a one-byte number or an array of those, which says nothing about what the
    /// memory really holds.
    pub fn is_byte(&self) -> bool {
        matches!(self.innermost(), Self::Number(number) if number.size() == 1)
    }

    /// Whether the type contains bytes that are never compared, such as a pointer.
    pub fn has_ignored(&self) -> bool {
        match self.innermost() {
            Self::Struct(_, _, fields) => fields.iter().any(|field| field.element.has_ignored()),
            other => matches!(other, Self::Ignored(_)),
        }
    }

    /// The sizes of the floats in this type, as a set of bits: 4 for `f32`, 8 for `f64`, 12 for
    /// both and 0 for neither.
    pub fn float_sizes(&self) -> u8 {
        match self.innermost() {
            Self::Number(Number::Float(size)) => *size,
            Self::Struct(_, _, fields) => {
                fields.iter().fold(0, |sizes, field| sizes | field.element.float_sizes())
            }
            _ => 0,
        }
    }

    /// The runs of numbers in this type, in the order of its fields.
    pub(crate) fn runs(&self) -> Vec<Run> {
        let mut runs = Vec::new();
        self.add_runs(0, &mut runs);
        runs
    }

    fn add_runs(&self, offset: u64, runs: &mut Vec<Run>) {
        match (self, self.innermost()) {
            (_, Self::Ignored(_)) => {}
            (_, &Self::Number(number)) => {
                let count = self.size() as usize / number.size();
                runs.push(Run { offset: offset as usize, count, number });
            }
            (Self::Array(element, count), _) => {
                (0..*count).for_each(|i| element.add_runs(offset + i * element.size(), runs));
            }
            (Self::Struct(_, _, fields), _) => {
                fields.iter().for_each(|field| field.element.add_runs(offset + field.offset, runs));
            }
            _ => {}
        }
    }

    /// The offset and the type of each number in this type.
    pub fn numbers(&self) -> Vec<(usize, Number)> {
        let each = |Run { offset, count, number }: Run| {
            (0..count).map(move |index| (offset + index * number.size(), number))
        };
        self.runs().into_iter().flat_map(each).collect()
    }

    /// The offset and the size, in bytes, of each stretch of this type that holds numbers.
    pub fn stretches(&self) -> Vec<[usize; 2]> {
        self.runs().iter().map(|run| [run.offset, run.count * run.number.size()]).collect()
    }

    /// The C path to the pointer at `offset` within this type, such as `child[2]`.
    pub fn pointer_path(&self, offset: u64) -> String {
        match self {
            Self::Array(element, _) => format!(
                "[{}]{}",
                offset / element.size(),
                element.pointer_path(offset % element.size())
            ),
            Self::Struct(_, _, fields) => {
                fields.iter().rfind(|it| it.offset <= offset).map_or(String::new(), |field| {
                    let rest = field.element.pointer_path(offset - field.offset);
                    format!(
                        "{}{}{rest}",
                        field.name,
                        if rest.is_empty() || rest.starts_with('[') { "" } else { "." }
                    )
                })
            }
            _ => String::new(),
        }
    }

    /// The C path to the `number` at `offset` within this type, such as `.cell[2].x`.
    pub fn path(&self, offset: u64, number: Number) -> Option<String> {
        match self {
            Self::Number(own) => (offset == 0 && *own == number).then(String::new),
            Self::Ignored(_) => None,
            Self::Array(element, _) => {
                let (index, rest) = (offset / element.size(), offset % element.size());
                Some(format!("[{index}]{}", element.path(rest, number)?))
            }
            Self::Struct(_, _, fields) => {
                fields.iter().find_map(|Field { name, offset: start, element }| {
                    let inside =
                        offset.checked_sub(*start).filter(|&inside| inside < element.size())?;
                    let dot = if name.is_empty() { "" } else { "." };
                    Some(format!("{dot}{name}{}", element.path(inside, number)?))
                })
            }
        }
    }

    /// Appends this type to a line of a log, with a tab before each word.
    pub(crate) fn write(&self, line: &mut String) {
        match self {
            Self::Number(Number::Bits { shift, width }) => {
                *line += &format!("\tbits\t{shift}\t{width}")
            }
            Self::Number(number) => *line += &format!("\t{number}"),
            Self::Ignored(size) => *line += &format!("\tignored\t{size}"),
            Self::Array(element, count) => {
                *line += &format!("\tarray\t{count}");
                element.write(line);
            }
            Self::Struct(name, size, fields) => {
                *line += &format!("\tstruct\t{name}\t{size}\t{}", fields.len());
                for Field { name, offset, element } in fields {
                    *line += &format!("\t{name}\t{offset}");
                    element.write(line);
                }
            }
        }
    }

    /// Reads what [`write`](Self::write) wrote.
    pub(crate) fn read<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Self> {
        Some(match words.next()? {
            "bits" => Self::Number(Number::Bits { shift: parsed(words)?, width: parsed(words)? }),
            "ignored" => Self::Ignored(parsed(words)?),
            "array" => {
                let count = parsed(words)?;
                Self::Array(Self::read(words)?.into(), count)
            }
            "struct" => {
                let (name, size, count): (_, _, usize) =
                    (parsed(words)?, parsed(words)?, parsed(words)?);
                let field = |_| {
                    Some(Field {
                        name: parsed(words)?,
                        offset: parsed(words)?,
                        element: Self::read(words)?,
                    })
                };
                Self::Struct(name, size, (0..count).map(field).collect::<Option<_>>()?)
            }
            name => Self::Number(name.parse().ok()?),
        })
    }
}

pub(crate) fn parsed<'a, T: FromStr>(words: &mut impl Iterator<Item = &'a str>) -> Option<T> {
    words.next()?.parse().ok()
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Ignored(_) => f.write_str("pointer"),
            Self::Array(element, count) => write!(f, "{element}[{count}]"),
            Self::Struct(name, ..) => f.write_str(if name.is_empty() { "struct" } else { name }),
        }
    }
}
