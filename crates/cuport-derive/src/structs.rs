//! The host's parts of the `Flat` and `DeepCopy` derives.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Ident, Result, TypePath};

use crate::c_type::c_type;
use crate::input::{bounded, fields, setting};

/// The C struct that a `DeepCopy` struct names in `#[device(layout = ...)]`.
pub(crate) fn layout(input: &DeriveInput) -> Result<TypePath> {
    setting(&input.attrs, "layout")?.ok_or_else(|| {
        Error::new(
            input.ident.span(),
            "name the C struct that a kernel sees: `#[device(layout = bindings::its_name)]`",
        )
    })
}

pub(crate) fn flat(input: &DeriveInput) -> Result<TokenStream> {
    let (c_type, name) = (c_type(input)?, &input.ident);
    let mut generics = bounded(&input.generics, &quote!(::cuport_device::Flat));
    let members: Vec<_> = match &input.data {
        Data::Union(data) => data.fields.named.iter().collect(),
        _ => fields(input)?.iter().collect(),
    };
    for syn::Field { ty, .. } in members {
        generics
            .make_where_clause()
            .predicates
            .push(syn::parse_quote_spanned!(ty.span()=> #ty: ::cuport_device::Flat));
    }
    let (declared, used, conditions) = generics.split_for_impl();
    Ok(quote! {
        #c_type
        ::cuport_device::__flat!([#declared] #name #used [#conditions]);
    })
}

pub(crate) fn deep_copy(input: &DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let layout = layout(input)?;
    let private = quote!(::cuport_device::__private);
    let (mut members, mut counts) = (Vec::new(), Vec::<(Ident, &Ident)>::new());
    let (mut sent, mut received) = (Vec::new(), Vec::new());
    for field in fields(input)? {
        let member = field
            .ident
            .as_ref()
            .ok_or_else(|| Error::new(field.span(), "give each field the name that it has in C"))?;
        let offset = quote!(::core::mem::offset_of!(#layout, #member));
        sent.push(quote_spanned! {field.ty.span()=>
            #private::send_field(&self.#member, |raw: &#layout| &raw const raw.#member, #offset, sender, out)?;
        });
        received
            .push(quote!(::cuport_device::DeepCopy::assign(&mut self.#member, &bytes[#offset..]);));
        members.push(member);
        let Some(count) = setting::<Ident>(&field.attrs, "len")? else { continue };
        let first =
            counts.iter().find(|(known, _)| *known == count).map_or(member, |&(_, first)| first);
        let label = format!("{name}::{member}");
        sent.push(quote_spanned! {count.span()=>
            #private::send_count(#label, &self.#member, &self.#first, |raw: &#layout| &raw const raw.#count, ::core::mem::offset_of!(#layout, #count), out)?;
        });
        if first == member {
            counts.push((count, member));
        }
    }
    let mut pattern = layout.path.clone();
    pattern.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    let counts = counts.iter().map(|(count, _)| count);
    // This pattern compiles only if each field of the C struct is named exactly once, either as a
    // field of the Rust struct or in `#[device(len = ...)]`.
    let whole = quote_spanned!(layout.span()=> let _ = |#pattern { #(#members: _,)* #(#counts: _,)* }: &#layout| (););
    let (declared, used, conditions) = input.generics.split_for_impl();
    Ok(quote! {
        unsafe impl #declared ::cuport_device::DeepCopy for #name #used #conditions {
            type Raw = #layout;
            type Optional = *mut #layout;

            fn send(&self, sender: &mut #private::Sender<'_>, out: &mut #private::Bytes) -> #private::Result<()> {
                #whole
                #(#sent)*
                Ok(())
            }

            fn receive(receiver: &mut #private::Receiver<'_>) -> #private::Result<Self> {
                Ok(Self { #(#members: ::cuport_device::DeepCopy::receive(receiver)?),* })
            }

            fn assign(&mut self, bytes: &[u8]) {
                #(#received)*
            }
        }
    })
}
