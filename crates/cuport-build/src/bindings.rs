//! Rust definitions of the structs that a legacy header declares.

mod templates;

use std::collections::HashSet;
use std::env;
use std::path::Path;
use std::process::Command;

use quote::ToTokens;
use syn::punctuated::Punctuated;

use crate::{Error, Sample, preprocessor};

/// Words in bindgen's output that mark a type which cannot be copied byte for byte. They stand for
/// pointers, for types in which some bit patterns are not valid values, and for numbers that are
/// not `Flat`, such as the `u128` that bindgen writes for `long double`.
const NOT_FLAT: [&str; 8] =
    ["*", "fn", "bool", "PhantomData", "ManuallyDrop", "c_void", "i128", "u128"];

/// Returns the Rust source of the sample's bound types. Headers are searched for in nvcc's order:
/// in `legacy`, in the folders that the flags name, and then in `includes`.
pub(crate) fn generate(
    libclang: &Path,
    host: &Path,
    legacy: &Path,
    includes: &[&Path],
    Sample { flags, headers, types, .. }: &Sample,
) -> Result<String, Error> {
    // SAFETY: this variable is the only way to tell bindgen where libclang is. A build script
    // gets here on its main thread, before this crate has started any other.
    #[allow(unsafe_code)]
    unsafe {
        env::set_var("LIBCLANG_PATH", libclang);
    }

    // The libclang wheel lacks the compiler's built-in headers, such as `stddef.h`, so the host
    // compiler's are used.
    let builtin = Command::new(host).arg("-print-file-name=include").output();
    let builtin = builtin.map_err(Error::at(host))?.stdout;

    let mut arguments = ["-x", "c++", "-std=c++17", "-idirafter"].map(str::to_owned).to_vec();
    arguments.push(String::from_utf8_lossy(&builtin).trim_end().to_owned());
    let folder = |path: &Path| ("-I", path.display().to_string());
    let options = [folder(legacy)].into_iter().chain(preprocessor::options(flags));
    for (name, value) in options.chain(includes.iter().copied().map(folder)) {
        arguments.extend([name.to_owned(), value]);
    }

    let mut builder = bindgen::builder()
        .headers(headers.iter().map(|header| header.to_string_lossy()))
        .clang_args(&arguments)
        .with_codegen_config(bindgen::CodegenConfig::TYPES)
        // The bindings are compiled for the GPU too, where there is no `std`.
        .use_core()
        .derive_partialeq(true)
        .generate_comments(false)
        .formatter(bindgen::Formatter::None);
    for name in types {
        builder = builder.allowlist_type(name);
    }
    let mut file = syn::parse_file(&builder.generate()?.to_string())?;
    let mut preprocess = Command::new(host);
    preprocess.args(&arguments).args(["-E", "-P"]).args(headers);
    let preprocessed = preprocess.output().map_err(Error::at(host))?.stdout;
    templates::align(&mut file, &String::from_utf8_lossy(&preprocessed), types);
    let aligned: Vec<String> = definitions(&mut file)
        .filter(|it| words(&*it.attributes).contains("align"))
        .map(|it| it.name)
        .collect();
    for mut definition in definitions(&mut file) {
        drop_markers(&mut definition);
        drop_padding(&mut definition, &aligned);
    }
    templates::bound_unions(&mut file);
    templates::derive_copy(&mut file);
    let fixed = definitions(&mut file).filter(|it| !it.is_copy());
    let deep = fixed.map(|it| it.name).chain(NOT_FLAT.map(str::to_owned)).collect();
    let deep = with_users(&mut file, deep, |_| true);
    for Definition { name, attributes, .. } in definitions(&mut file) {
        attributes.push(match deep.contains(&name) {
            true => syn::parse_quote!(#[derive(::cuport_device::CType)]),
            false => syn::parse_quote!(#[derive(::cuport_device::Flat)]),
        });
    }
    Ok(file.into_token_stream().to_string())
}

/// A struct or a union.
struct Definition<'a> {
    name: String,
    attributes: &'a mut Vec<syn::Attribute>,
    generics: &'a mut syn::Generics,
    fields: &'a mut Punctuated<syn::Field, syn::Token![,]>,
}

impl Definition<'_> {
    fn is_copy(&self) -> bool {
        words(&*self.attributes).contains("Copy")
    }
}

fn definition(item: &mut syn::Item) -> Option<Definition<'_>> {
    let (name, attributes, generics, fields) = match item {
        syn::Item::Struct(syn::ItemStruct {
            ident,
            attrs,
            generics,
            fields:
                syn::Fields::Named(syn::FieldsNamed { named: fields, .. })
                | syn::Fields::Unnamed(syn::FieldsUnnamed { unnamed: fields, .. }),
            ..
        }) => (ident, attrs, generics, fields),
        syn::Item::Union(it) => {
            (&mut it.ident, &mut it.attrs, &mut it.generics, &mut it.fields.named)
        }
        _ => return None,
    };
    Some(Definition { name: name.to_string(), attributes, generics, fields })
}

fn definitions(file: &mut syn::File) -> impl Iterator<Item = Definition<'_>> {
    file.items.iter_mut().filter_map(definition)
}

/// Returns the identifiers in `code`, and also `*` if the code has a pointer.
fn words<'a, T: ToTokens + 'a>(code: impl IntoIterator<Item = &'a T>) -> HashSet<String> {
    let text: String =
        code.into_iter().map(|part| format!("{} ", part.to_token_stream())).collect();
    text.split(|c: char| !c.is_alphanumeric() && !"_*".contains(c)).map(str::to_owned).collect()
}

/// Returns `names` together with every type that uses one of them, directly or through other types.
/// A field or an alias is followed only if `counts` accepts the words of its type.
fn with_users(
    file: &mut syn::File,
    mut names: HashSet<String>,
    counts: impl Fn(&HashSet<String>) -> bool,
) -> HashSet<String> {
    let mut uses = Vec::new();
    for item in &mut file.items {
        if let syn::Item::Type(alias) = item {
            uses.push((alias.ident.to_string(), words([&alias.ty])));
        } else if let Some(Definition { name, fields, .. }) = definition(item) {
            uses.extend(fields.iter().map(|field| (name.clone(), words([&field.ty]))));
        }
    }
    uses.retain(|(_, used)| counts(used));
    loop {
        let known = names.len();
        for (name, used) in &uses {
            if !used.is_disjoint(&names) {
                names.insert(name.clone());
            }
        }
        if names.len() == known {
            return names;
        }
    }
}

/// Removes the padding field that bindgen writes before a field of one of the `aligned` types,
/// since Rust adds that padding by itself.
fn drop_padding(Definition { fields, .. }: &mut Definition<'_>, aligned: &[String]) {
    let mut rest = std::mem::take(*fields).into_iter().peekable();
    while let Some(field) = rest.next() {
        let next = words(rest.peek().map(|next| &next.ty));
        let is_padding =
            field.ident.iter().any(|name| name.to_string().starts_with("__bindgen_padding_"));
        if !is_padding || next.contains("*") || !aligned.iter().any(|name| next.contains(name)) {
            fields.push(field);
        }
    }
}

/// Removes the `PhantomData<UnsafeCell<T>>` that bindgen adds to a template for each parameter,
/// because it keeps a type such as `vec3<T>` from being shared between threads. The markers stay if
/// there is a parameter that no real field uses, since Rust then needs them.
fn drop_markers(Definition { fields, generics, .. }: &mut Definition<'_>) {
    let is_marker = |field: &syn::Field| {
        field.ident.iter().any(|name| name.to_string().starts_with("_phantom_"))
    };
    let real: Vec<syn::Field> = fields.iter().filter(|field| !is_marker(field)).cloned().collect();
    let used = words(real.iter().map(|field| &field.ty));
    if generics.type_params().all(|parameter| used.contains(&parameter.ident.to_string())) {
        **fields = real.into_iter().collect();
    }
}
