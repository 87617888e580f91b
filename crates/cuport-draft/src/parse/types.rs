//! Reads types.

use std::rc::Rc;

use clang_sys::*;

use super::Reader;
use super::clang::{self, Cursor};
use crate::types::{Record, Type};

const SCALARS: [&str; 10] =
    ["char", "uchar", "short", "ushort", "int", "uint", "longlong", "ulonglong", "float", "double"];

impl Reader<'_> {
    pub(super) fn ty(&mut self, ty: clang::Type<'_>) -> Type {
        let bits = || 8 * ty.size().unwrap_or(4) as u32;
        match ty.kind() {
            CXType_Void => Type::Void,
            CXType_Bool => Type::Bool,
            CXType_Char_U | CXType_UChar | CXType_UShort | CXType_UInt | CXType_ULong
            | CXType_ULongLong => Type::Whole(false, bits()),
            CXType_Char_S | CXType_SChar | CXType_Short | CXType_Int | CXType_Long
            | CXType_LongLong => Type::Whole(true, bits()),
            CXType_Float => Type::Real(32),
            // In device code, `long double` is the same as `double`.
            CXType_Double | CXType_LongDouble => Type::Real(64),
            CXType_Enum => {
                ty.declaration().map_or(crate::types::INT, |found| self.ty(found.underlying()))
            }
            CXType_Pointer => Type::Pointer(self.ty(ty.pointee()).into()),
            CXType_LValueReference | CXType_RValueReference => {
                let is_constant = ty.pointee().is_const() || ty.kind() == CXType_RValueReference;
                Type::Reference(self.ty(ty.pointee()).into(), is_constant)
            }
            CXType_ConstantArray | CXType_IncompleteArray => {
                Type::Array(self.ty(ty.element()).into(), ty.length().unwrap_or(0))
            }
            CXType_Record if let Some(declaration) = ty.declaration() => {
                self.record(ty, declaration)
            }
            _ => Type::Other(ty.spelling()),
        }
    }

    /// The suffix for the name of a template's instance, such as `_f32_256`, made from its
    /// arguments.
    pub(super) fn suffix(&mut self, instance: Cursor<'_>) -> String {
        let tag = |index: u32| match instance.template_argument_kind(index) {
            CXTemplateArgumentKind_Type => {
                format!("_{}", self.ty(instance.template_type(index)).tag())
            }
            CXTemplateArgumentKind_Integral => {
                format!("_{}", instance.template_value(index)).replace('-', "minus")
            }
            _ => String::new(),
        };
        (0..instance.template_argument_count()).map(tag).collect()
    }

    fn record(&mut self, ty: clang::Type<'_>, declaration: Cursor<'_>) -> Type {
        if let Some(known) = self.records.get(&declaration.identity()) {
            return known.clone();
        } else if declaration.name() == "texture" && declaration.is_in_system() {
            return Type::Texture(self.ty(ty.template_argument(0)).into());
        }
        // The struct may hold a pointer to its own type. This placeholder ends that recursion.
        self.records.insert(declaration.identity(), Type::Other(ty.spelling()));
        let name = match declaration.name() {
            name if name.is_empty() || name.contains('(') => "Unnamed".into(),
            name => name + &self.suffix(declaration),
        };
        let members = ty.fields();
        let field = |member: &Cursor<'_>| {
            (member.name(), self.ty(member.ty()), member.bit_offset().unwrap_or(0) / 8)
        };
        let mut fields = Vec::from_iter(members.iter().map(field));
        let parts = declaration
            .template()
            .filter(|_| declaration.children().is_empty())
            .unwrap_or(declaration)
            .children();
        let mut end = 0_u64;
        let is_natural = fields.iter().all(|(_, ty, offset)| {
            let natural = end.next_multiple_of(ty.alignment());
            end = offset + ty.size();
            *offset == natural
        });
        let is_overlaid = declaration.kind() == CXCursor_UnionDecl
            || fields.iter().any(|(name, ..)| name.is_empty() || name.contains('('));
        let obstacle = match () {
            () if is_overlaid && fields.iter().any(|(_, ty, _)| ty.layout().has_ignored()) => {
                Some("a union with a pointer in it")
            }
            () if members.iter().any(|member| member.is_bit_field()) => {
                Some("a struct with bit-fields")
            }
            () if parts.iter().any(|part| part.is_virtual()) => {
                Some("a class with virtual functions")
            }
            () if parts.iter().any(|part| part.kind() == CXCursor_CXXBaseSpecifier) => {
                Some("a derived class")
            }
            () if parts
                .iter()
                .any(|part| part.kind() == CXCursor_Destructor && !part.is_defaulted()) =>
            {
                Some("a class with a destructor")
            }

            () if !(is_natural || is_overlaid) || ty.size().is_none() => {
                Some("a struct that is packed, or whose members are aligned by hand")
            }
            () => None,
        };
        let is_vector = declaration.is_in_system()
            && name.strip_suffix(['2', '3', '4']).is_some_and(|stem| SCALARS.contains(&stem));
        let (size, alignment) = (ty.size().unwrap_or(1), ty.alignment().unwrap_or(1));
        if is_overlaid {
            let word = alignment.min(8);
            fields = vec![(
                "bits".into(),
                Type::Array(Type::Whole(false, 8 * word as u32).into(), size / word),
                0,
            )];
        }
        let record = Type::Record(Rc::new(Record {
            name,
            fields,
            size,
            alignment,
            is_vector,
            is_overlaid,
            obstacle,
        }));
        self.records.insert(declaration.identity(), record.clone());
        record
    }
}
