//! Rust definitions of the structs that a legacy header declares.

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
    for item in &mut file.items {
        if let syn::Item::Struct(definition) = item {
            drop_markers(definition);
        }
    }
    Ok(file.into_token_stream().to_string())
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
    let types: Vec<String> =
        real.iter().map(|field| field.ty.to_token_stream().to_string()).collect();
    let words =
        types.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    if definition
        .generics
        .type_params()
        .all(|parameter| words.clone().any(|word| parameter.ident == word))
    {
        fields.named = real.into_iter().collect();
    }
}
