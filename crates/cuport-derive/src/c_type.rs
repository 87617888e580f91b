//! The derive that makes a struct the twin of a C++ struct.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, Result};

use crate::structs::bounded;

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
    let (name, parameters) =
        (&input.ident, generics.type_params().map(|parameter| &parameter.ident));
    let spelt = name.to_string();
    Ok(quote! {
        impl #declared ::cuport_device::CType for #name #used #conditions {
            const NAME: ::cuport_device::__private::Name =
                ::cuport_device::__private::Name(#spelt, &[#(<#parameters as ::cuport_device::CType>::NAME),*]);
        }
    })
}
