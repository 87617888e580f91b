//! The forms that a kernel's parameter can have.
//!
//! A macro sees no types, so it tells the forms apart by their spelling. The generated code passes
//! the real `Global` or `ReadOnly` to the user's function, so another type of the same name does
//! not compile.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Error, FnArg, GenericArgument, Ident, Pat, PathArguments, PathSegment, Result, Type};

use crate::input::local;
use crate::stored::path;

pub(super) struct Parameter {
    pub(super) name: Ident,
    /// The parameter's type if it is passed by value. Otherwise the `T` that lies in device memory.
    pub(super) data: Type,
    pub(super) form: Form,
}

/// How a parameter is passed: by value, as a `bool` (which travels as a byte), or as a reference to
/// device memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Value,
    Flag,
    Memory { is_slice: bool, access: Access },
}

/// What a reference to device memory leads to: a `T`, a `ReadOnly<T>` or a `Global<T>`. A `Heap` is a
/// slice of `Global<u64>`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Plain,
    ReadOnly,
    Global,
    Heap,
}

/// Returns `ty` without the invisible group that a `macro_rules!` macro puts round a type.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        _ => ty,
    }
}

pub(super) fn last_name(ty: &Type) -> Option<&PathSegment> {
    let Type::Path(path) = bare(ty) else { return None };
    path.path.segments.last()
}

fn has_lifetime(name: &PathSegment) -> bool {
    let PathArguments::AngleBracketed(list) = &name.arguments else { return false };
    matches!(list.args.first(), Some(GenericArgument::Lifetime(_)))
}

fn cell(ty: &Type) -> Option<(Access, &Type)> {
    let last = last_name(ty)?;
    let access = match &*last.ident.to_string() {
        "Global" => Access::Global,
        "ReadOnly" => Access::ReadOnly,
        _ => return None,
    };
    let PathArguments::AngleBracketed(list) = &last.arguments else { return None };
    let GenericArgument::Type(data) = list.args.first()? else { return None };
    Some((access, data))
}

impl Parameter {
    pub(super) fn new((index, input): (usize, &FnArg)) -> Result<Self> {
        let FnArg::Typed(syn::PatType { pat, ty, .. }) = input else {
            return Err(Error::new_spanned(input, "a kernel has no `self`"));
        };
        let name = match &**pat {
            Pat::Ident(name) => name.ident.clone(),
            _ => local(&format!("argument_{index}")),
        };
        let word = syn::parse_quote!(::core::primitive::u64);
        let (data, form) = match bare(ty) {
            ty if last_name(ty).is_some_and(|last| last.ident == "Heap" && has_lifetime(last)) => {
                (&word, Form::Memory { is_slice: true, access: Access::Heap })
            }
            Type::Reference(reference) if reference.mutability.is_some() => {
                let message = "all threads get this parameter, so it cannot be `&mut`; write `&[Global<T>]` or `&Global<T>`";
                return Err(Error::new_spanned(ty, message));
            }
            Type::Reference(reference) => {
                let (is_slice, element) = match bare(&reference.elem) {
                    Type::Slice(slice) => (true, &*slice.elem),
                    single => (false, single),
                };
                let (access, data) = cell(element).unwrap_or((Access::Plain, element));
                (data, Form::Memory { is_slice, access })
            }
            ty if last_name(ty).is_some_and(|last| last.ident == "bool") => (ty, Form::Flag),
            ty => (ty, Form::Value),
        };
        Ok(Self { name, data: data.clone(), form })
    }

    pub(super) fn fingerprint(&self) -> TokenStream {
        let (kernel, data) = (path(), &self.data);
        let form = match self.form {
            Form::Value | Form::Flag => 0,
            Form::Memory { is_slice, access } => 1 + u64::from(is_slice) + 2 * access as u64,
        };
        quote!(.and(#form).and(<#data as #kernel::Stored>::FINGERPRINT).and(#kernel::reached::<#data, #kernel::Deepest>()))
    }

    /// Describes the parameter for `cuport replay`, as ` name:form:size:type`. The size is left as
    /// `{}`, for `asm!` to fill in.
    pub(super) fn described(&self) -> String {
        let form = match self.form {
            Form::Value | Form::Flag => "value",
            Form::Memory { access: Access::Heap, .. } => "heap",
            Form::Memory { is_slice: true, access: Access::Global } => "cells",
            Form::Memory { is_slice: true, .. } => "slice",
            Form::Memory { access: Access::Global, .. } => "cell",
            Form::Memory { .. } => "reference",
        };
        let mut ty = self.data.to_token_stream().to_string();
        // The text goes into PTX through `asm!`. PTX has to be ASCII, and `asm!` would take a brace
        // as the start of an operand.
        ty.retain(|c| c.is_ascii_graphic() && !"{}".contains(c));
        let name = self.name.unraw().to_string().replace(|c: char| !c.is_ascii(), "_");
        format!(" {name}:{form}:{{}}:{ty}")
    }

    /// The expression that makes the reference or slice which the kernel gets for a parameter in
    /// device memory. The result borrows from `thread`, so that it cannot outlive the thread.
    pub(super) fn reference(
        &self,
        thread: &Ident,
        start: &TokenStream,
        length: &TokenStream,
    ) -> TokenStream {
        let (kernel, data) = (path(), &self.data);
        let element = match self.form {
            Form::Memory { access: Access::Global, .. } => quote!(#kernel::Global<#data>),
            Form::Memory { access: Access::ReadOnly, .. } => quote!(#kernel::ReadOnly<#data>),
            _ => quote!(#data),
        };
        match self.form {
            Form::Memory { access: Access::Heap, .. } => {
                quote!(#kernel::Heap::new(unsafe { #kernel::slice_of(#thread, #start, #length) }))
            }
            Form::Memory { is_slice: true, .. } => {
                quote!(unsafe { #kernel::slice_of::<#element>(#thread, #start, #length) })
            }
            _ => quote!(&unsafe { #kernel::slice_of::<#element>(#thread, #start, 1) }[0]),
        }
    }
}
