//! C's types, as far as a kernel in Rust can have them.

use std::rc::Rc;

use cuport_data::{Element, Field, Number};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Type {
    Void,
    Bool,
    /// Whether it is signed, and its bits.
    Whole(bool, u32),
    Real(u32),
    Pointer(Rc<Type>),
    /// With whether it is to something constant.
    Reference(Rc<Type>, bool),
    Array(Rc<Type>, u64),
    Record(Rc<Record>),
    /// A texture reference, with the type of its texels.
    Texture(Rc<Type>),
    /// As C++ spells it.
    Other(String),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Record {
    pub(crate) name: String,
    /// The name, the type and the offset of each.
    pub(crate) fields: Vec<(String, Type, u64)>,
    pub(crate) size: u64,
    pub(crate) alignment: u64,
    /// Whether `cuport-kernel` has it, as it has `float3`.
    pub(crate) is_vector: bool,
    /// Whether it is a union or has an unnamed member, and is kept as one field of words.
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

    /// Rust's name for a number.
    pub(crate) fn number(&self) -> String {
        match self {
            Self::Whole(is_signed, bits) => format!("{}{bits}", if *is_signed { 'i' } else { 'u' }),
            Self::Real(bits) => format!("f{bits}"),
            _ => "bool".into(),
        }
    }

    /// What it adds to the name of a template's instance.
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

    /// Where its numbers lie, for comparing them.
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
