//! Rust definitions of the structs that a legacy header declares.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use quote::ToTokens;

use crate::Error;

pub(crate) fn generate(
    libclang: &Path,
    includes: &[&Path],
    headers: &[PathBuf],
    types: &[String],
) -> Result<String, Error> {
    // SAFETY: this variable is the only way to tell bindgen where libclang is. A build script
    // gets here on its main thread, before this crate has started any other.
    #[allow(unsafe_code)]
    unsafe {
        env::set_var("LIBCLANG_PATH", libclang);
    }

    // The libclang wheel has no `stddef.h` and friends; the host compiler's serve.
    let host = cuport_toolkit::host_compiler()?;
    let builtin = Command::new(&host).arg("-print-file-name=include").output();
    let builtin = builtin.map_err(Error::at(&host))?.stdout;

    let mut builder = bindgen::builder()
        .headers(headers.iter().map(|header| header.to_string_lossy()))
        .clang_args(["-x", "c++", "-std=c++17", "-idirafter"])
        .clang_arg(String::from_utf8_lossy(&builtin).trim_end())
        .clang_args(includes.iter().map(|folder| format!("-I{}", folder.display())))
        .with_codegen_config(bindgen::CodegenConfig::TYPES)
        .derive_partialeq(true)
        .generate_comments(false)
        .formatter(bindgen::Formatter::None);
    for name in types {
        builder = builder.allowlist_type(name);
    }
    let mut file = syn::parse_file(&builder.generate()?.to_string())?;
    let aligned: Vec<String> = structs(&mut file)
        .filter(|found| words(&found.attrs).contains("align"))
        .map(|found| found.ident.to_string())
        .collect();
    for definition in structs(&mut file) {
        drop_markers(definition);
        drop_padding(definition, &aligned);
    }
    let deep = not_flat(&file);
    for definition in structs(&mut file) {
        definition.attrs.push(match deep.contains(&definition.ident.to_string()) {
            true => syn::parse_quote!(#[derive(::cuport_device::CType)]),
            false => syn::parse_quote!(#[derive(::cuport_device::Flat)]),
        });
    }
    Ok(file.into_token_stream().to_string())
}

fn structs(file: &mut syn::File) -> impl Iterator<Item = &mut syn::ItemStruct> {
    file.items.iter_mut().filter_map(|item| {
        if let syn::Item::Struct(definition) = item { Some(definition) } else { None }
    })
}

/// The names in some code, and `*` if it has a pointer.
fn words<'a, T: ToTokens + 'a>(code: impl IntoIterator<Item = &'a T>) -> HashSet<String> {
    let text: String =
        code.into_iter().map(|part| format!("{} ", part.to_token_stream())).collect();
    text.split(|c: char| !c.is_alphanumeric() && !"_*".contains(c)).map(str::to_owned).collect()
}

/// The types that hold a pointer, or of which not all bytes are a value.
fn not_flat(file: &syn::File) -> HashSet<String> {
    let mut found: HashSet<String> = ["*", "fn", "bool", "PhantomData"].map(str::to_owned).into();
    loop {
        let is_new = |item: &syn::Item| {
            let (name, is_flat) = match item {
                syn::Item::Struct(it) => (
                    &it.ident,
                    words(&it.attrs).contains("Copy")
                        && words(it.fields.iter().map(|field| &field.ty)).is_disjoint(&found),
                ),
                syn::Item::Type(it) => (&it.ident, words([&it.ty]).is_disjoint(&found)),
                syn::Item::Union(it) => (&it.ident, false),
                _ => return None,
            };
            Some(name.to_string()).filter(|name| !is_flat && !found.contains(name))
        };
        let Some(name) = file.items.iter().find_map(is_new) else { return found };
        found.insert(name);
    }
}

/// bindgen spells out the padding before an aligned struct, which Rust adds by itself.
fn drop_padding(definition: &mut syn::ItemStruct, aligned: &[String]) {
    let syn::Fields::Named(fields) = &mut definition.fields else { return };
    let mut rest = std::mem::take(&mut fields.named).into_iter().peekable();
    while let Some(field) = rest.next() {
        let next = words(rest.peek().map(|next| &next.ty));
        let is_padding =
            field.ident.iter().any(|name| name.to_string().starts_with("__bindgen_padding_"));
        if !is_padding || next.contains("*") || !aligned.iter().any(|name| next.contains(name)) {
            fields.named.push(field);
        }
    }
}

/// bindgen gives a template a `PhantomData<UnsafeCell<T>>` for each parameter, which keeps
/// `vec3<T>` from being shared between threads. It is needed only for a parameter no field uses.
fn drop_markers(definition: &mut syn::ItemStruct) {
    let syn::Fields::Named(fields) = &mut definition.fields else { return };
    let is_marker = |field: &syn::Field| {
        field.ident.iter().any(|name| name.to_string().starts_with("_phantom_"))
    };
    let real: Vec<syn::Field> =
        fields.named.iter().filter(|field| !is_marker(field)).cloned().collect();
    let used = words(real.iter().map(|field| &field.ty));
    if definition
        .generics
        .type_params()
        .all(|parameter| used.contains(&parameter.ident.to_string()))
    {
        fields.named = real.into_iter().collect();
    }
}
