//! Corrects what bindgen gets wrong about C++ templates.

use std::collections::{HashMap, HashSet};

use super::{Definition, definitions, with_users, words};

/// Adds a `Copy` bound to the parameters of each generic union, and of every template that uses
/// one, because Rust requires the members of a union to be `Copy`.
pub(super) fn bound_unions(file: &mut syn::File) {
    let unions = generic_unions(file);
    let users = with_users(file, unions, |_| true);
    for item in &mut file.items {
        let (names, generics) = match item {
            syn::Item::Struct(it) => (words([&it.ident]), &mut it.generics),
            syn::Item::Union(it) => (words([&it.ident]), &mut it.generics),
            syn::Item::Impl(it) => (words([&it.self_ty]), &mut it.generics),
            _ => continue,
        };
        if !names.is_disjoint(&users) {
            generics.type_params_mut().for_each(|it| it.bounds.push(syn::parse_quote!(Copy)));
        }
    }
}

/// Derives `Copy` where bindgen leaves it out needlessly: for a template that uses a parameter in a
/// union or an array, and for any struct that holds such a template. Without `Copy`, none of these
/// types could be `Flat`.
pub(super) fn derive_copy(file: &mut syn::File) {
    let mut causes = generic_unions(file);
    let has_array = |it: &Definition<'_>| {
        let arrays = it.fields.iter().filter(|field| matches!(field.ty, syn::Type::Array(_)));
        let used = words(arrays.map(|field| &field.ty));
        it.generics.type_params().any(|parameter| used.contains(&parameter.ident.to_string()))
    };
    causes.extend(definitions(file).filter(has_array).map(|it| it.name));
    let by_value = |field: &HashSet<String>| !field.contains("*");
    let affected = with_users(file, causes, by_value);
    let others = definitions(file).filter(|it| !it.is_copy() && !affected.contains(&it.name));
    let others = others.map(|it| it.name).collect();
    let others = with_users(file, others, by_value);
    for it in definitions(file).filter(|it| !it.is_copy() && !others.contains(&it.name)) {
        it.attributes.push(syn::parse_quote!(#[derive(Copy, Clone)]));
    }
}

fn generic_unions(file: &syn::File) -> HashSet<String> {
    let found = file.items.iter().filter_map(|item| match item {
        syn::Item::Union(it) if !it.generics.params.is_empty() => Some(it.ident.to_string()),
        _ => None,
    });
    found.collect()
}

/// Restores the `__align__` of each template, which bindgen drops, by looking it up in the
/// preprocessed headers. bindgen names `a::b` as `a_b`, so `types`, the C++ names of the bound
/// types, is used to get back to the name in the header.
pub(super) fn align(file: &mut syn::File, preprocessed: &str, types: &[String]) {
    let alignments: HashMap<&str, usize> = ["struct", "class", "union"]
        .into_iter()
        .flat_map(|keyword| preprocessed.match_indices(keyword))
        .filter_map(|(at, keyword)| aligned(&preprocessed[at + keyword.len()..]))
        .collect();
    for it in definitions(file).filter(|it| !it.generics.params.is_empty()) {
        let path = types.iter().find(|path| path.replace("::", "_") == it.name);
        let name = path.and_then(|path| path.rsplit("::").next()).unwrap_or(&it.name);
        if let Some(&alignment) = alignments.get(name)
            && !words(&*it.attributes).contains("packed")
        {
            let alignment = syn::Index::from(alignment);
            it.attributes.push(syn::parse_quote!(#[repr(align(#alignment))]));
        }
    }
}

/// Returns the name and the explicit alignment of the definition at the start of `text`, which is
/// the source after a keyword such as `struct`.
fn aligned(text: &str) -> Option<(&str, usize)> {
    let (head, rest) = text.split_at(text.find(['{', ';'])?);
    let mut depth = 0;
    let end = rest.strip_prefix('{')?.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth < 0
    })?;
    let tail = rest[end + 2..].split(';').next()?;
    // A `>` before the body means that the keyword was in a template's parameter list, or that this
    // is a specialisation. Both are skipped.
    let head = head.split(':').next().filter(|head| !head.contains('>'))?;
    let name = head.rsplit([')', ']']).next()?.split_whitespace().next()?;
    let attributes: String = [head, tail].concat().split_whitespace().collect();
    let (_, number) = ["aligned(", "aligned__(", "alignas("]
        .into_iter()
        .find_map(|attribute| attributes.split_once(attribute))?;
    Some((name, number.trim_start_matches('(').split(')').next()?.parse().ok()?))
}
