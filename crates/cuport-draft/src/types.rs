//! C's types, as far as a kernel in Rust can have them.

use std::rc::Rc;

use cuport_data::{Element, Field, Number};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Type {
    Void,
    Bool,
    /// An integer, with whether it is signed and its width in bits.
    Whole(bool, u32),
    Real(u32),
    Pointer(Rc<Type>),
    /// A reference, with whether its target is `const`. An rvalue reference counts as `const`.
    Reference(Rc<Type>, bool),
    Array(Rc<Type>, u64),
    Record(Rc<Record>),
    /// A texture reference, with the type of its texels.
    Texture(Rc<Type>),
    /// Any other type, by its name in C++.
    Other(String),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Record {
    pub(crate) name: String,
    /// The name, the type and the byte offset of each field.
    pub(crate) fields: Vec<(String, Type, u64)>,
    pub(crate) size: u64,
    pub(crate) alignment: u64,
    /// Whether it is a CUDA vector type, such as `float3`, that `cuport-kernel` provides.
    pub(crate) is_vector: bool,
    /// Whether it is a union or has an anonymous member. If so, its only field is `bits`, an array
    /// of unsigned integers.
    pub(crate) is_overlaid: bool,
    /// Why it cannot be a Rust struct.
    pub(crate) obstacle: Option<&'static str>,
}

pub(crate) const INT: Type = Type::Whole(true, 32);
pub(crate) const UNSIGNED: Type = Type::Whole(false, 32);
pub(crate) const FLOAT: Type = Type::Real(32);

impl Type {
    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Self::Bool | Self::Whole(..) | Self::Real(_))
    }

    pub(crate) fn is_vector(&self) -> bool {
        matches!(self, Self::Record(record) if record.is_vector)
    }

    /// The element of an array, or what a pointer points to.
    pub(crate) fn element(&self) -> Option<&Self> {
        match self {
            Self::Pointer(element) | Self::Array(element, _) => Some(element),
            _ => None,
        }
    }

    pub(crate) fn unreferenced(&self) -> &Self {
        if let Self::Reference(inner, _) = self { inner } else { self }
    }

    /// The Rust name of a numeric type, such as `u32`.
    pub(crate) fn number(&self) -> String {
        match self {
            Self::Whole(is_signed, bits) => format!("{}{bits}", if *is_signed { 'i' } else { 'u' }),
            Self::Real(bits) => format!("f{bits}"),
            _ => "bool".into(),
        }
    }

    /// The word that stands for this type in the name of a template's instance.
    pub(crate) fn tag(&self) -> String {
        match self {
            Self::Record(record) => record.name.clone(),
            Self::Pointer(inner)
            | Self::Reference(inner, _)
            | Self::Array(inner, _)
            | Self::Texture(inner) => inner.tag(),
            Self::Void | Self::Other(_) => "other".into(),
            number => number.number(),
        }
    }

    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::Whole(_, bits) | Self::Real(bits) => u64::from(bits / 8),
            Self::Pointer(_) | Self::Reference(..) | Self::Texture(_) => 8,
            Self::Array(element, length) => element.size() * length,
            Self::Record(record) => record.size,
            Self::Void | Self::Bool | Self::Other(_) => 1,
        }
    }

    pub(crate) fn alignment(&self) -> u64 {
        match self {
            Self::Array(element, _) => element.alignment(),
            Self::Record(record) => record.alignment,
            other => other.size(),
        }
    }

    /// The type's layout, which replay uses to compare values number by number.
    pub(crate) fn layout(&self) -> Element {
        let size = self.size() as u8;
        match self {
            Self::Whole(true, _) => Element::Number(Number::Signed(size)),
            Self::Real(_) => Element::Number(Number::Float(size)),
            Self::Pointer(_) | Self::Reference(..) | Self::Texture(_) => Element::Ignored(8),
            Self::Array(element, 0) => element.layout(),
            Self::Array(element, length) => Element::Array(element.layout().into(), *length),
            Self::Record(record) if record.obstacle.is_some() => Element::bytes(record.size.max(1)),
            Self::Record(record) => {
                let field = |(name, ty, offset): &(String, Self, u64)| Field {
                    name: name.clone(),
                    offset: *offset,
                    element: ty.layout(),
                };
                Element::Struct(
                    record.name.clone(),
                    record.size,
                    record.fields.iter().map(field).collect(),
                )
            }
            _ => Element::Number(Number::Unsigned(size)),
        }
    }
}
