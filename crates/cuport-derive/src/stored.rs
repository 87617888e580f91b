//! The parts of the `Flat` and `DeepCopy` derives that let a kernel read and write a struct. The
//! code that they generate is compiled for a GPU too.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Field, Generics, Member, Result, parse_quote, parse_quote_spanned};

use crate::input::{bounded, fields};
use crate::structs::layout;

pub(crate) fn path() -> TokenStream {
    quote!(::cuport_device::__private::kernel)
}

fn members(fields: &[&Field]) -> Vec<Member> {
    let member = |(index, field): (usize, &&Field)| match &field.ident {
        Some(name) => name.clone().into(),
        None => index.into(),
    };
    fields.iter().enumerate().map(member).collect()
}

pub(crate) fn plain(input: &DeriveInput) -> Result<TokenStream> {
    let (kernel, name, is_union) = (path(), &input.ident, matches!(input.data, Data::Union(_)));
    let fields: Vec<&Field> = match &input.data {
        Data::Union(data) => data.fields.named.iter().collect(),
        _ => fields(input)?.iter().collect(),
    };
    let types: Vec<&syn::Type> = fields.iter().map(|field| &field.ty).collect();
    let mut generics = bounded(&input.generics, &quote!(#kernel::Plain));
    for ty in &types {
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote_spanned!(ty.span()=> #ty: #kernel::Plain));
    }
    let (declared, used, conditions) = generics.split_for_impl();
    let stored = stored(input, &generics, &fields, [&quote!(Self), &quote!(())]);
    let (parts, show) = match is_union {
        true => (quote!(), quote!(to.text(concat!(stringify!(#name), " { .. }"));)),
        false => (parts(input, &generics, &fields, &quote!(Self)), show(input, &fields)),
    };
    Ok(quote! {
        #stored
        #parts

        #[automatically_derived]
        unsafe impl #declared #kernel::Plain for #name #used #conditions {
            const LARGEST_NUMBER: usize = #kernel::largest(&[#(<#types as #kernel::Plain>::LARGEST_NUMBER),*]);
            const HAS_PADDING: bool = #is_union
                || ::core::mem::size_of::<Self>() != 0 #(+ ::core::mem::size_of::<#types>())*
                #(|| <#types as #kernel::Plain>::HAS_PADDING)*;
        }

        #[automatically_derived]
        impl #declared #kernel::Show for #name #used #conditions {
            #[inline]
            fn cuport_show(&self, to: &mut #kernel::Writer, _format: #kernel::Format) {
                #show
            }
        }
    })
}

pub(crate) fn deep(input: &DeriveInput) -> Result<TokenStream> {
    let (fields, layout): (Vec<&Field>, _) =
        (fields(input)?.iter().collect(), layout(input)?.into_token_stream());
    let stored = stored(input, &input.generics, &fields, [&layout, &quote!(Self)]);
    let parts = parts(input, &input.generics, &fields, &layout);
    let (kernel, name, types) = (path(), &input.ident, fields.iter().map(|field| &field.ty));
    let mut with_depth = input.generics.clone();
    with_depth.params.push(parse_quote!(CuportDepth: #kernel::Depth));
    let (declared, ..) = with_depth.split_for_impl();
    let (_, used, conditions) = input.generics.split_for_impl();
    Ok(quote! {
        #stored
        #parts

        #[automatically_derived]
        impl #declared #kernel::Reach<CuportDepth> for #name #used #conditions {
            const CUPORT_HASH: u64 = #kernel::Fingerprint(0)#(.and(#kernel::reached::<#types, CuportDepth>()))*.0;
        }
    })
}

/// Implements `Stored`. `layout` is the type that the struct has in device memory, and
/// `reached` is the one that hashes what it points to.
fn stored(
    input: &DeriveInput,
    generics: &Generics,
    fields: &[&Field],
    [layout, reached]: [&TokenStream; 2],
) -> TokenStream {
    let (kernel, name, members) = (path(), &input.ident, members(fields));
    let types = fields.iter().map(|field| &field.ty);
    let (declared, used, conditions) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        unsafe impl #declared #kernel::Stored for #name #used #conditions {
            type InMemory = #layout;
            type Reached<CuportDepth: #kernel::Depth> = #reached;
            const FINGERPRINT: u64 = #kernel::Fingerprint::of(stringify!(#name)).sized::<#layout>()
                #(.and(::core::mem::offset_of!(#layout, #members) as u64)
                  .and(<#types as #kernel::Stored>::FINGERPRINT))*
                .0;
        }
    }
}

/// Implements `Fields` and `Parts`, so that a cell of the struct has a cell for each field. The
/// cell dereferences to a generated twin of the struct, `CuportCells`. Each field of the twin
/// dereferences to a cell, and has the same name and visibility as the struct's own field.
fn parts(
    input: &DeriveInput,
    generics: &Generics,
    fields: &[&Field],
    layout: &TokenStream,
) -> TokenStream {
    let (kernel, name, members) = (path(), &input.ident, members(fields));
    let (declared, used, conditions) = generics.split_for_impl();
    let own = quote!(#name #used);
    let cells = fields.iter().enumerate().map(|(index, Field { vis, ident, ty, .. })| {
        let (name, ty) = (ident.iter(), without_self(ty.to_token_stream(), &own));
        quote!(#vis #(#name:)* #kernel::Field<#own, #ty, CuportSpace, #index>)
    });
    let mut twin = input.generics.clone();
    twin.params.insert(0, parse_quote!(CuportSpace));
    let (twin_declared, twin_used, _) = twin.split_for_impl();
    let twin_conditions = without_self(twin.where_clause.to_token_stream(), &own);
    let body = match fields.first() {
        None => return quote!(),
        Some(Field { ident: None, .. }) => quote!((#(#cells),*) #twin_conditions;),
        Some(_) => quote!(#twin_conditions { #(#cells),* }),
    };
    quote! {
        const _: () = {
            #[doc(hidden)]
            #[allow(dead_code, non_snake_case, private_interfaces)]
            pub struct CuportCells #twin_declared #body

            #[automatically_derived]
            unsafe impl #declared #kernel::Fields for #own #conditions {
                const CUPORT_OFFSETS: &[usize] = &[#(::core::mem::offset_of!(#layout, #members)),*];
            }

            #[automatically_derived]
            impl #declared #kernel::Parts for #own #conditions {
                type Parts<CuportSpace: #kernel::Space> = CuportCells #twin_used;

                #[inline(always)]
                fn cuport_parts<CuportSpace: #kernel::Space>(cell: &#kernel::Cell<Self, CuportSpace>)
                    -> &CuportCells #twin_used
                {
                    unsafe { #kernel::fields(cell) }
                }
            }
        };
    }
}

/// Replaces `Self` in `code` by `own`, the user's struct. Inside the definition of `CuportCells`,
/// `Self` would mean `CuportCells`.
fn without_self(code: TokenStream, own: &TokenStream) -> TokenStream {
    let replaced = |token: TokenTree| match token {
        TokenTree::Ident(word) if word == "Self" => own.clone(),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), without_self(group.stream(), own)).into_token_stream()
        }
        other => other.into(),
    };
    code.into_iter().map(replaced).collect()
}

/// The body of `Show::cuport_show`, which writes the same text as `#[derive(Debug)]` would.
fn show(input: &DeriveInput, fields: &[&Field]) -> TokenStream {
    let (kernel, name, members) = (path(), input.ident.unraw().to_string(), members(fields));
    let (open, close) = match fields.first() {
        None => ("", ""),
        Some(Field { ident: None, .. }) => ("(", ")"),
        Some(_) => (" { ", " }"),
    };
    let labels = fields.iter().enumerate().map(|(index, field)| {
        let label = field.ident.as_ref().map(|name| format!("{}: ", name.unraw()));
        format!("{}{}", if index == 0 { open } else { ", " }, label.unwrap_or_default())
    });
    // The braces in `&{ self.field }` copy the field, since Rust allows no reference to a field of
    // a packed struct.
    quote! {
        to.text(#name);
        #(to.text(#labels); #kernel::Show::cuport_show(&{ self.#members }, to, _format);)*
        to.text(#close);
    }
}
