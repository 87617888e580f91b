//! The `kernels` attribute, which declares C++ kernels and generates a function that launches each.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Error, FnArg, ForeignItem, ForeignItemFn, Ident, ItemForeignMod, LitStr, Pat, Result, Safety,
    Type,
};

pub(crate) fn declare(file: &LitStr, block: &ItemForeignMod) -> Result<TokenStream> {
    let Some(promise) = block.unsafety else {
        return Err(Error::new_spanned(
            &block.abi,
            "a declaration is a promise about the kernel; write `unsafe extern \"C\"`",
        ));
    };
    let ptx = format_ident!(
        "PTX_{}",
        file.value().to_uppercase().replace(|c: char| !c.is_alphanumeric(), "_")
    );
    let layouts = format_ident!("LAYOUTS_OF_{ptx}");
    let functions = block.items.iter().map(|item| match item {
        ForeignItem::Fn(kernel) => function(kernel, &ptx, &layouts),
        _ => Err(Error::new_spanned(
            item,
            "expected a kernel, such as `safe fn fill(values: &mut [f32]);`",
        )),
    });
    let functions = functions.collect::<Result<TokenStream>>()?;
    // The output keeps an empty `unsafe extern` block with the span of the user's own `unsafe`
    // keyword, so that the `unsafe_code` lint still fires on the declaration.
    let attributes = &block.attrs;
    let promise = quote_spanned!(promise.span=> #promise extern "C" {});
    Ok(quote! {
        #(#attributes)* #promise
        static #ptx: &str = include_str!(concat!(env!("OUT_DIR"), "/", #file, ".ptx"));
        const #layouts: &[(&str, &[&::cuport_device::__private::Layout])] =
            include!(concat!(env!("OUT_DIR"), "/", #file, ".layouts.rs"));
        #functions
    })
}

/// One declared parameter.
struct Parameter {
    /// The type that the caller of the launching function passes.
    passed: TokenStream,
    /// The types of the C++ parameters that this parameter becomes. A slice becomes two.
    c: TokenStream,
    /// The layouts of those C++ parameters.
    layouts: TokenStream,
    /// The method of `Launch` that adds the argument to a launch.
    method: Ident,
}

fn parameter(ty: &Type, is_safe: bool) -> Result<Parameter> {
    let (private, device) = (quote!(::cuport_device::__private), quote!(::cuport_device));
    let c = |ty: &Type, suffix: &str| {
        let raw = quote!(<#ty as #device::DeepCopy>::Raw);
        let pointer = (!suffix.is_empty()).then(|| quote!(*mut));
        (
            quote!((<#raw as #device::CType>::NAME, #suffix),),
            quote!(#private::of::<#pointer #raw>(),),
        )
    };
    let pointer = |ty: &Type, writes: bool| c(ty, if writes { "*" } else { " const*" });
    let array = |ty: &Type, writes: bool| {
        if writes {
            quote!(&mut impl #device::ArrayMut<#ty>)
        } else {
            quote!(&impl #device::Array<#ty>)
        }
    };
    let (passed, (c, layouts), method, writes) = match ty {
        Type::Reference(syn::TypeReference { mutability, elem, .. }) => {
            let writes = mutability.is_some();
            match &**elem {
                Type::Slice(slice) => {
                    let (first, layout) = pointer(&slice.elem, writes);
                    let (count, count_layout) = c(&syn::parse_quote!(usize), "");
                    (
                        array(&slice.elem, writes),
                        (quote!(#first #count), quote!(#layout #count_layout)),
                        "slice",
                        writes,
                    )
                }
                _ => (
                    quote!(&#mutability #device::Device<#elem>),
                    pointer(elem, writes),
                    "object",
                    writes,
                ),
            }
        }
        Type::Ptr(_) if is_safe => {
            return Err(Error::new_spanned(
                ty,
                "a bare pointer may lead to any number of elements; declare a slice, or an `unsafe fn`",
            ));
        }
        Type::Ptr(syn::TypePtr { mutability, elem, .. }) => {
            let writes = mutability.to_token_stream().to_string() == "mut";
            (array(elem, writes), pointer(elem, writes), "pointer", writes)
        }
        _ => match by_value(ty) {
            Some(inner) => (quote!(&mut #device::Device<#inner>), c(inner, ""), "by_value", false),
            None if ty.to_token_stream().to_string() == "bool" => {
                (quote!(bool), c(ty, ""), "flag", false)
            }
            None => (quote!(#ty), c(ty, ""), "value", false),
        },
    };
    Ok(Parameter {
        passed,
        c,
        layouts,
        method: format_ident!("{method}{}", if writes { "_mut" } else { "" }),
    })
}

/// The `T` of `ByValue<T>`.
fn by_value(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "ByValue")?;
    let syn::PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    let syn::GenericArgument::Type(inner) = arguments.args.first()? else { return None };
    Some(inner)
}

fn function(
    ForeignItemFn { attrs, vis, sig, .. }: &ForeignItemFn,
    ptx: &Ident,
    cpp_layouts: &Ident,
) -> Result<TokenStream> {
    if !matches!(sig.output, syn::ReturnType::Default) {
        return Err(Error::new_spanned(&sig.output, "a kernel returns nothing"));
    }
    let is_safe = matches!(sig.safety, Safety::Safe(_));
    let (mut names, mut passed, mut c, mut methods) =
        (Vec::new(), Vec::new(), TokenStream::new(), Vec::new());
    let mut layouts = TokenStream::new();
    for input in &sig.inputs {
        let FnArg::Typed(syn::PatType { pat, ty, .. }) = input else {
            return Err(Error::new_spanned(input, "a kernel has no `self`"));
        };
        let Pat::Ident(name) = &**pat else {
            return Err(Error::new_spanned(pat, "expected `name: Type`"));
        };
        let parameter = parameter(ty, is_safe)?;
        names.push(&name.ident);
        passed.push(parameter.passed);
        c.extend(parameter.c);
        layouts.extend(parameter.layouts);
        methods.push(parameter.method);
    }
    let (name, generics, conditions) = (&sig.ident, &sig.generics, &sig.generics.where_clause);
    let (spelt, keyword) = (name.to_string(), (!is_safe).then(|| quote!(unsafe)));
    let entry =
        quote_spanned!(name.span()=> ::cuport_device::__private::entry(#ptx, #spelt, &[#c]));
    let entry = quote_spanned!(name.span()=> ::cuport_device::__private::twins(#entry, #cpp_layouts, &[#layouts]));
    // `entry` checks the declaration against the C++ kernel. A `const` item is evaluated by
    // `cargo check` too, and even if the kernel is never launched. A generic declaration has to use
    // an inline `const` instead, which is evaluated only for the types that it is launched with.
    let (item, entry) = match generics.params.is_empty() {
        true => (quote!(const ENTRY: &str = #entry;), quote!(ENTRY)),
        false => (quote!(), quote!(const { #entry })),
    };
    let [gpu, grid] = ["gpu", "grid"].map(|name| Ident::new(name, proc_macro2::Span::mixed_site()));
    let row = is_safe.then(|| quote!(.in_a_row(#spelt, #grid)?));
    Ok(quote! {
        #(#attrs)*
        #[allow(non_snake_case, long_running_const_eval, clippy::too_many_arguments)]
        #vis #keyword fn #name #generics(#gpu: &::cuport_device::Gpu, #grid: ::cuport_device::Grid, #(#names: #passed),*)
            -> ::core::result::Result<(), ::cuport_device::Error> #conditions
        {
            #item
            let launch = ::cuport_device::__private::Launch::new(#gpu) #row #(.#methods(#names)?)*;
            unsafe { launch.run(#ptx, #entry, #spelt, #grid) }
        }
    })
}
