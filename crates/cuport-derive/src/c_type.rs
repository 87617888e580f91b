//! The `CType` derive. It describes a struct's name and layout, so that the struct can be checked
//! against its twin: the C++ struct of the same name.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Field, Member, Result, parse_quote};

use crate::input::bounded;

/// How the names start that bindgen gives to the filler which it puts in place of a type that it
/// cannot express. A struct with such a name, or such a field, is described as opaque.
const BLOBS: [&str; 3] = ["_bindgen_opaque_blob", "bindgen_union_field", "__BindgenOpaqueArray"];

pub(crate) fn c_type(input: &DeriveInput) -> Result<TokenStream> {
    let mut representations =
        input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let is_c = |list: &syn::MetaList| {
        list.tokens.clone().into_iter().any(|token| token.to_string() == "C")
    };
    if !representations.any(|attribute| attribute.meta.require_list().is_ok_and(is_c)) {
        return Err(Error::new(
            input.ident.span(),
            "Rust may reorder this struct's fields; add `#[repr(C)]`",
        ));
    }
    let generics = bounded(&input.generics, &quote!(::cuport_device::CType));
    let (declared, used, conditions) = generics.split_for_impl();
    let name = &input.ident;
    let parameters = generics.type_params().map(|parameter| &parameter.ident);
    let spelt = name.to_string();
    let (private, kind) = (quote!(::cuport_device::__private), kind(input));
    let mut with_depth = generics.clone();
    with_depth.params.push(parse_quote!(__Depth: #private::Depth));
    let (with_depth, ..) = with_depth.split_for_impl();
    Ok(quote! {
        impl #declared ::cuport_device::CType for #name #used #conditions {
            const NAME: #private::Name =
                #private::Name(#spelt, &[#(<#parameters as ::cuport_device::CType>::NAME),*]);
            type Described<__Depth: #private::Depth> = Self;
        }

        impl #with_depth #private::Described<__Depth> for #name #used #conditions {
            const LAYOUT: &'static #private::Layout = {
                use #private::Undescribed as _;
                &#private::Layout::sized::<Self>(#spelt, #private::LayoutKind::#kind)
            };
        }
    })
}

/// The variant of `LayoutKind` that describes the type `input`, with its fields if it has any.
fn kind(input: &DeriveInput) -> TokenStream {
    let (kind, fields): (_, Vec<&Field>) = match &input.data {
        Data::Struct(data) => (quote!(Struct), data.fields.iter().collect()),
        Data::Union(data) => (quote!(Union), data.fields.named.iter().collect()),
        Data::Enum(data) if data.variants.iter().all(|variant| variant.fields.is_empty()) => {
            return quote!(Integer);
        }
        Data::Enum(_) => return quote!(Opaque),
    };
    let mut names = fields.iter().flat_map(|field| &field.ident).chain([&input.ident]);
    if names.any(|name| BLOBS.iter().any(|blob| name.to_string().starts_with(blob))) {
        return quote!(Opaque);
    }
    let fields = fields.iter().enumerate().map(|(index, Field { ident, ty, .. })| {
        let (member, name) = match ident {
            Some(ident) => (ident.to_token_stream(), ident.unraw().to_string()),
            None => (Member::from(index).to_token_stream(), index.to_string()),
        };
        quote! {
            ::cuport_device::__private::Field {
                name: #name,
                offset: ::core::mem::offset_of!(Self, #member),
                layout: ::cuport_device::__private::Of::<#ty, __Depth>::LAYOUT,
                is_filler: false,
            }
        }
    });
    quote!(#kind(const { &[#(#fields),*] }))
}
