//! Reads types, and the arguments of templates.

use clang_sys::*;

use super::Reader;
use super::clang::{self, Cursor};
use crate::tree::{INT, TemplateArgument, Type};

impl<'a> Reader<'a> {
    pub(super) fn ty(&mut self, ty: clang::Type<'a>) -> Type {
        let bits = || 8 * ty.size().unwrap_or(4) as u32;
        match ty.kind() {
            _ if let Some(own) = self.host_type(ty) => own,
            CXType_Void => Type::Void,
            CXType_Bool => Type::Bool,
            CXType_Char_U | CXType_UChar | CXType_UShort | CXType_UInt | CXType_ULong
            | CXType_ULongLong => Type::Whole(false, bits()),
            CXType_Char_S | CXType_SChar | CXType_Short | CXType_Int | CXType_Long
            | CXType_LongLong => Type::Whole(true, bits()),
            CXType_Float => Type::Real(32),
            // In device code, `long double` is the same as `double`.
            CXType_Double | CXType_LongDouble => Type::Real(64),
            CXType_Enum => ty.declaration().map_or(INT, |found| self.ty(found.underlying())),
            CXType_NullPtr => Type::Void.pointer(),
            _ if ty.is_function() => Type::Address,
            CXType_Pointer | CXType_LValueReference if ty.pointee().is_function() => Type::Address,
            CXType_Pointer | CXType_LValueReference | CXType_RValueReference => {
                match self.ty(ty.pointee()) {
                    texture @ (Type::Texture(_) | Type::Surface) if ty.is_reference() => texture,
                    target => target.pointer(),
                }
            }
            CXType_ConstantArray | CXType_IncompleteArray => {
                Type::Array(self.ty(ty.element()).into(), ty.length().unwrap_or(0))
            }
            CXType_Record if let Some(declaration) = ty.declaration() => match &*declaration.name()
            {
                "texture" if declaration.is_in_system() => {
                    Type::Texture(self.ty(ty.template_argument(0)).into())
                }
                "surface" if declaration.is_in_system() => Type::Surface,
                _ => Type::Record(self.record(declaration)),
            },
            _ => Type::Other(ty.spelling().into()),
        }
    }

    /// Whether a variable or a result of this type is a pointer that stands for a reference.
    pub(super) fn is_reference(&mut self, ty: clang::Type<'a>) -> bool {
        ty.is_reference() && self.ty(ty).is_pointer()
    }

    /// Whether an argument of this type is passed by its address, since the caller has to destroy it.
    pub(super) fn is_indirect(&mut self, parameter: clang::Type<'a>) -> bool {
        let ty = self.ty(parameter);
        ty.record().is_some() && self.has_destructor(&ty)
    }

    /// The parameters of the template of which `instance` is an instance, each with its argument.
    pub(super) fn generics(&mut self, instance: Cursor<'a>) -> Vec<(String, TemplateArgument)> {
        let declared = instance.template().map(Cursor::children).unwrap_or_default();
        let kinds = [
            CXCursor_TemplateTypeParameter,
            CXCursor_NonTypeTemplateParameter,
            CXCursor_TemplateTemplateParameter,
        ];
        let mut declared = declared.into_iter().filter(|it| kinds.contains(&it.kind()));
        let argument = |index: u32| {
            let parameter = declared.next();
            let argument = match instance.template_argument_kind(index) {
                CXTemplateArgumentKind_Type => {
                    TemplateArgument::Type(self.ty(instance.template_type(index)))
                }
                CXTemplateArgumentKind_Integral => {
                    let ty = parameter.map(|it| self.ty(it.ty())).filter(Type::is_number);
                    TemplateArgument::Value(
                        instance.template_value(index).into(),
                        ty.unwrap_or(INT),
                    )
                }
                _ => return None,
            };
            Some((parameter.map(Cursor::name).unwrap_or_default(), argument))
        };
        (0..instance.template_argument_count()).filter_map(argument).collect()
    }

    /// The end of the name of a template's instance, such as `_f32_256`.
    pub(super) fn suffix(&mut self, instance: Cursor<'a>) -> String {
        let generics = self.generics(instance);
        let tags = generics.iter().map(|(_, argument)| match argument {
            TemplateArgument::Type(ty) => format!("_{}", self.program.tag(ty)),
            TemplateArgument::Value(value, _) => format!("_{value}").replace('-', "minus"),
        });
        tags.collect()
    }
}
