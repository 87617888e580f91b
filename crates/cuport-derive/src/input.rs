//! Reads the struct that a derive is applied to, and names the variables of generated code.

use proc_macro2::{Span, TokenStream};
use syn::{Attribute, Data, DeriveInput, Error, Fields, Generics, Ident, Result, parse_quote};

pub(crate) fn fields(input: &DeriveInput) -> Result<&Fields> {
    match &input.data {
        Data::Struct(data) => Ok(&data.fields),
        _ => Err(Error::new(input.ident.span(), "only a struct can go to the device")),
    }
}

pub(crate) fn bounded(generics: &Generics, bound: &TokenStream) -> Generics {
    let mut generics = generics.clone();
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(#bound)));
    generics
}

/// The value in `#[device(key = value)]`.
pub(crate) fn setting<T: syn::parse::Parse>(
    attributes: &[Attribute],
    key: &str,
) -> Result<Option<T>> {
    let mut found = None;
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("device")) {
        attribute.parse_nested_meta(|meta| match meta.path.is_ident(key) {
            true => meta.value()?.parse().map(|value| found = Some(value)),
            false => Err(meta.error(format!("expected `{key} = ...`"))),
        })?;
    }
    Ok(found)
}

/// The name of a variable in generated code. It is hygienic, so the user's names cannot clash with it.
pub(crate) fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}
