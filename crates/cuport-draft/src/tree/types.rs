//! C's types, and their layouts.

use std::rc::Rc;

use cuport_data::{Element, Number};

use super::{Program, RecordId};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    #[default]
    Void,
    Bool,
    /// An integer, with whether it is signed and its width in bits.
    Whole(bool, u32),
    Real(u32),
    Pointer(Rc<Type>),
    /// The length is zero if it is unknown.
    Array(Rc<Type>, u64),
    Record(RecordId),
    /// The address of a function, or of a table of virtual functions.
    Address,
    /// A texture reference, with the type of its texels.
    Texture(Rc<Type>),
    Surface,
    /// A `FILE *` or the like, by its type in `cuport-host`.
    Handle(&'static str),
    /// Any other type, by its name in C++.
    Other(Rc<str>),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) ty: Type,
    pub(crate) offset: u64,
    /// For a bit-field, its first bit after `offset`, and its width.
    pub(crate) bits: Option<[u32; 2]>,
    /// Whether it is a base class, or a struct or union without a name, whose members count as its owner's.
    pub(crate) is_transparent: bool,
    pub(crate) comments: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Record {
    pub(crate) name: String,
    pub(crate) file: Rc<str>,
    /// The bases come first. A class without a base that has virtual functions starts with their table.
    pub(crate) fields: Vec<Field>,
    /// The bases that take no room, and so are no fields.
    pub(crate) empty_bases: Vec<RecordId>,
    pub(crate) size: u64,
    pub(crate) alignment: u64,
    /// Whether one of cuport's crates has it, as it does a vector type such as `float3`.
    pub(crate) is_vector: bool,
    pub(crate) is_union: bool,
    pub(crate) is_polymorphic: bool,
    /// Whether fields share their bytes with others, or with a base's padding.
    pub(crate) is_overlaid: bool,
    /// Why it cannot be a Rust struct.
    pub(crate) obstacle: Option<&'static str>,
    pub(crate) comments: Vec<String>,
}

pub(crate) const BYTE: Type = Type::Whole(false, 8);
pub(crate) const INT: Type = Type::Whole(true, 32);
pub(crate) const UNSIGNED: Type = Type::Whole(false, 32);
pub(crate) const SIZE: Type = Type::Whole(false, 64);

impl Type {
    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Self::Bool | Self::Whole(..) | Self::Real(_))
    }

    pub(crate) fn is_pointer(&self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    pub(crate) fn is_array(&self) -> bool {
        matches!(self, Self::Array(..))
    }

    pub(crate) fn record(&self) -> Option<RecordId> {
        if let Self::Record(id) = self { Some(*id) } else { None }
    }

    pub(crate) fn pointer(&self) -> Self {
        Self::Pointer(self.clone().into())
    }

    /// The element of an array, or what a pointer points to. Any other type gives `Void`.
    pub(crate) fn element(&self) -> &Self {
        match self {
            Self::Pointer(element) | Self::Array(element, _) => element,
            _ => &Self::Void,
        }
    }

    /// The type itself, or the element of its innermost array.
    pub(crate) fn innermost(&self) -> &Self {
        if self.is_array() { self.element().innermost() } else { self }
    }

    /// C's integer promotion.
    pub(crate) fn promoted(&self) -> Self {
        if matches!(self, Self::Bool | Self::Whole(_, ..32)) { INT } else { self.clone() }
    }

    /// The width of a number.
    pub(crate) fn bits(&self) -> u32 {
        match self {
            Self::Whole(_, bits) | Self::Real(bits) => *bits,
            Self::Address | Self::Handle(_) => 64,
            _ => 8,
        }
    }

    /// The Rust name of a number's type, such as `u32`.
    pub(crate) fn number(&self) -> String {
        match self {
            Self::Whole(true, bits) => format!("i{bits}"),
            Self::Real(bits) => format!("f{bits}"),
            Self::Bool => "bool".into(),
            _ => format!("u{}", self.bits()),
        }
    }
}

impl Program {
    pub(crate) fn size(&self, ty: &Type) -> u64 {
        match ty {
            Type::Pointer(_) | Type::Texture(_) | Type::Surface => 8,
            Type::Array(element, length) => self.size(element) * length,
            Type::Record(id) => self[*id].size,
            _ => u64::from(ty.bits() / 8),
        }
    }

    pub(crate) fn alignment(&self, ty: &Type) -> u64 {
        match ty.innermost() {
            Type::Record(id) => self[*id].alignment,
            other => self.size(other),
        }
    }

    pub(crate) fn fields(&self, ty: &Type) -> &[Field] {
        ty.record().map_or(&[], |id| &self[id].fields)
    }

    pub(crate) fn has_padding(&self, ty: &Type) -> bool {
        self.fields(ty).iter().map(|it| self.size(&it.ty)).sum::<u64>() != self.size(ty)
    }

    pub(crate) fn is_vector(&self, ty: &Type) -> bool {
        ty.record().is_some_and(|id| self[id].is_vector)
    }

    /// Whether a value of the type has a pointer to data in it.
    pub(crate) fn has_pointers(&self, ty: &Type) -> bool {
        let ty = ty.innermost();
        ty.is_pointer() || self.fields(ty).iter().any(|field| self.has_pointers(&field.ty))
    }

    /// The word that stands for the type in the name of a template's instance.
    pub(crate) fn tag(&self, ty: &Type) -> String {
        match ty {
            Type::Record(id) => self[*id].name.clone(),
            Type::Pointer(inner) | Type::Array(inner, _) | Type::Texture(inner) => self.tag(inner),
            number if number.is_number() => number.number(),
            _ => "other".into(),
        }
    }

    /// What a struct without pointers has in common with the same one in another `Program`.
    pub(crate) fn twin_key(&self, ty: &Type) -> String {
        fn is_plain(program: &Program, ty: &Type) -> bool {
            let ty = ty.innermost();
            ty.is_number()
                || ty.record().is_some_and(|id| {
                    !program[id].is_overlaid
                        && program[id].fields.iter().all(|it| is_plain(program, &it.ty))
                })
        }
        if is_plain(self, ty) {
            format!("{} {:?}", self.alignment(ty), self.layout(ty))
        } else {
            String::new()
        }
    }

    /// The type's layout, by which replay compares values number by number.
    pub(crate) fn layout(&self, ty: &Type) -> Element {
        let size = self.size(ty);
        match ty {
            Type::Whole(true, _) => Element::Number(Number::Signed(size as u8)),
            Type::Real(_) => Element::Number(Number::Float(size as u8)),
            Type::Pointer(_) | Type::Texture(_) | Type::Surface | Type::Address => {
                Element::Ignored(8)
            }
            Type::Array(element, 0) => self.layout(element),
            Type::Array(element, length) => Element::Array(self.layout(element).into(), *length),
            Type::Record(id) if self[*id].is_union || self[*id].obstacle.is_some() => {
                Element::bytes(size.max(1))
            }
            Type::Record(id) => {
                let field = |field: &Field| {
                    let element = match (field.bits, &field.ty) {
                        (Some([first, width]), _) => {
                            Element::Number(Number::Bits { shift: first as u8, width: width as u8 })
                        }
                        (None, ty) => self.layout(ty),
                    };
                    cuport_data::Field { name: field.name.clone(), offset: field.offset, element }
                };
                let fields = self[*id].fields.iter().filter(|it| self.size(&it.ty) > 0);
                Element::Struct(self[*id].name.clone(), size, fields.map(field).collect())
            }
            _ => Element::Number(Number::Unsigned(size as u8)),
        }
    }
}
