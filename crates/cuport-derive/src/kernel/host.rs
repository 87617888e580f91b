//! A kernel's launcher: the host function that takes the kernel's name and launches it. It embeds
//! the PTX that `cuport-build` has compiled from the kernel.

use std::path::{Path, PathBuf};
use std::{env, fs};

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

use super::parameter::{Access, Form, Parameter};
use super::{Kernel, cpu};
use crate::input::local;

pub(super) fn launcher(kernel: &Kernel) -> TokenStream {
    let (device, private) = (quote!(::cuport_device), quote!(::cuport_device::__private));
    let [gpu, grid, launch, thread, body, compiled] =
        ["gpu", "grid", "launch", "thread", "body", "compiled"].map(local);
    let (mut declared, mut lent, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    for parameter @ Parameter { name, data, form } in &kernel.parameters {
        let at_type = data.span();
        let (ty, lend) = match *form {
            Form::Value => {
                (quote!(#data), quote_spanned!(at_type=> #launch.plain::<#data>(&#name);))
            }
            Form::Flag => (quote!(bool), quote!(#launch.plain(&u8::from(#name));)),
            Form::Memory { is_slice, access } => {
                let (ty, method) = match (is_slice, access) {
                    (true, Access::Global) => (quote!(&mut impl #device::ArrayMut<#data>), "cells"),
                    (_, Access::Heap) => (quote!(&mut #device::Heap), "cells"),
                    (true, _) => (quote!(&impl #device::Array<#data>), "array"),
                    (false, Access::Global) => (quote!(&mut #device::Device<#data>), "cell"),
                    (false, _) => (quote!(&#device::Device<#data>), "single"),
                };
                let method = local(method);
                let check = (access == Access::Plain)
                    .then(|| quote_spanned!(at_type=> #private::is_plain::<#data>();));
                (ty, quote!(#check let #name = #launch.#method(#name)?;))
            }
        };
        declared.push(quote!(#name: #ty));
        lent.push(lend);
        passed.push(match form {
            Form::Memory { .. } => parameter.reference(&thread, &quote!(#name.0), &quote!(#name.1)),
            _ => quote!(#name),
        });
    }

    let (function, (code, run)) = (&kernel.function, cpu::code(kernel, &thread, &body, &passed));
    let (attributes, visibility) = (&function.attrs, &function.vis);
    let (name, generics) = (&function.sig.ident, &function.sig.generics);
    let (conditions, instance) = (&generics.where_clause, kernel.instance());
    let listed = kernel.settings.instances.iter().map(|arguments| quote!(#(#arguments),*));
    let (errors, found) = found(kernel);
    quote! {
        #(#attributes)*
        #[allow(clippy::too_many_arguments)]
        #[track_caller]
        #visibility fn #name #generics(#gpu: &#device::Gpu, #grid: #device::Grid, #(#declared),*)
            -> ::core::result::Result<(), #device::Error> #conditions
        {
            #errors
            let #body = {
                #code
                // This function is never called. It makes the host's build type-check the lists in
                // `instances(...)`, and count the names in them as used.
                #[allow(dead_code)]
                fn cuport_instances() { #(let _ = #name::<#listed>;)* }
                #instance
            };
            let mut #launch = #private::Launch::new(#gpu);
            #(#lent)*
            let #compiled = #found;
            let #body = #run;
            unsafe { #launch.start(#compiled, #grid, &#body) }
        }
    }
}

/// Returns the errors of the GPU build that this kernel has to report, and an expression that gives
/// its `Compiled`.
pub(super) fn found(kernel: &Kernel) -> (TokenStream, TokenStream) {
    let (max_threads, min_blocks) = (&kernel.settings.max_threads, &kernel.settings.min_blocks);
    let ((errors, ptx), spelt) = (compiled(kernel), kernel.name());
    let max_depth = &kernel.settings.max_depth;
    let found = quote!(const {
        let _ = [(#min_blocks) as u32, (#max_depth) as u32];
        ::cuport_device::__private::Compiled::new(#spelt, [::core::file!(), ::core::env!("CARGO_MANIFEST_DIR")], (#max_threads) as u32, #ptx)
    });
    (errors, found)
}

/// Returns the errors of the GPU build that this kernel has to report, and an expression that gives
/// the kernel's PTX or the reason why there is none.
fn compiled(kernel: &Kernel) -> (TokenStream, TokenStream) {
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("rust-kernels");
    let read = |name: &str| fs::read_to_string(folder.join(name));
    if let Ok(reason) = read("not-built") {
        return (quote!(), quote!(::core::result::Result::Err(#reason)));
    } else if let Ok(errors) = read("errors") {
        let errors = own_errors(kernel, &errors, &read("places").unwrap_or_default());
        return (errors, quote!(::core::result::Result::Err("")));
    }
    let files = fs::read_dir(&folder).into_iter().flatten().flatten();
    let mut instances: Vec<(u64, String)> = files
        .filter_map(|file| {
            let name = file.file_name().into_string().ok()?;
            let fingerprint =
                name.strip_prefix(&kernel.name())?.strip_prefix('-')?.strip_suffix(".ptx")?;
            Some((fingerprint.parse().ok()?, format!("/rust-kernels/{name}")))
        })
        .collect();
    instances.sort();
    let (fingerprints, files): (Vec<u64>, Vec<String>) = instances.into_iter().unzip();
    let (name, fingerprint) = (kernel.name(), kernel.fingerprint());
    let missing = if files.is_empty() {
        format!(
            "`{name}` was not compiled for a GPU; name its module in build.rs, with `.kernels(\"its_name\")`"
        )
    } else if kernel.function.sig.generics.params.is_empty() {
        format!(
            "`{name}` takes other types on the host than on a GPU; remove the `cfg` that tells the two apart"
        )
    } else {
        format!(
            "`{name}` was not compiled for a GPU with these generic arguments; add them to its `instances(...)`, or remove any `cfg` that gives its types another layout there"
        )
    };
    let ptx = quote!(::cuport_device::__private::instance(
        #fingerprint,
        &[#((#fingerprints, ::core::include_str!(::core::concat!(::core::env!("OUT_DIR"), #files)))),*],
        #missing,
    ));
    (quote!(), ptx)
}

/// Turns errors of the GPU build into `compile_error!` calls. A kernel reports the errors that lie
/// within its own lines, and the first kernel also reports those that lie within no kernel.
///
/// `errors` has a line `line column file\tmessage` for each error. `places` has a line
/// `first last file` for each kernel, with the kernel's first and last line.
fn own_errors(kernel: &Kernel, errors: &str, places: &str) -> TokenStream {
    fn place(text: &str) -> Option<(&str, usize, usize)> {
        let [first, second, file] = *text.splitn(3, ' ').collect::<Vec<&str>>() else {
            return None;
        };
        Some((file, first.parse().ok()?, second.parse().ok()?))
    }

    let (file, first, last) = kernel.place();
    let places = Vec::from_iter(places.lines().filter_map(place));
    let own = (&*file, first, last);
    let shown = errors.lines().filter_map(|error| {
        let (at, message) = error.split_once('\t')?;
        let (file, line, column) = place(at)?;
        let holds = |kernel: &(&str, usize, usize)| {
            kernel.0 == file && (kernel.1..=kernel.2).contains(&line)
        };
        let (span, message) = if holds(&own) {
            (
                token_at(kernel.function.to_token_stream(), line, column),
                format!("on a GPU: {message}"),
            )
        } else if places.first().is_none_or(|first| *first == own) && !places.iter().any(holds) {
            let here = env::current_dir().unwrap_or_default();
            let file = Path::new(file).strip_prefix(here).unwrap_or(file.as_ref()).display();
            let at = if line == 0 { String::new() } else { format!(", at {file}:{line}:{column}") };
            (None, format!("on a GPU{at}: {message}"))
        } else {
            return None;
        };
        Some(
            syn::Error::new(span.unwrap_or(kernel.function.sig.ident.span()), message)
                .into_compile_error(),
        )
    });
    shown.collect()
}

/// The last token of `line` that starts at or before `column`.
fn token_at(code: TokenStream, line: usize, column: usize) -> Option<Span> {
    let found = code.into_iter().filter_map(|token| {
        let start = token.span().unwrap();
        let own = Some(token.span()).filter(|_| start.line() == line && start.column() <= column);
        match token {
            TokenTree::Group(group) => token_at(group.stream(), line, column).or(own),
            _ => own,
        }
    });
    found.last()
}
