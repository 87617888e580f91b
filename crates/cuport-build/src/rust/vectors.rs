//! Makes the bindings use the vector types of `cuport-kernel`, which have operators.

use quote::ToTokens;

const NUMBERS: [&str; 10] =
    ["char", "uchar", "short", "ushort", "int", "uint", "longlong", "ulonglong", "float", "double"];

/// Replaces each of CUDA's vector structs in `bindings` with a re-export from `cuport-kernel`.
/// bindgen's layout assertions stay, so they check those types against the header.
pub(crate) fn shared_with_kernels(bindings: &str) -> syn::Result<String> {
    let mut file = syn::parse_file(bindings)?;
    for item in &mut file.items {
        let syn::Item::Struct(syn::ItemStruct { ident, fields, .. }) = item else { continue };
        let name = ident.to_string();
        let is_vector =
            name.strip_suffix(['2', '3', '4']).is_some_and(|number| NUMBERS.contains(&number))
                && fields
                    .iter()
                    .zip(["x", "y", "z", "w"])
                    .all(|(field, name)| field.ident.iter().any(|own| own == name));
        if is_vector {
            *item = syn::parse_quote!(pub use ::cuport_kernel::#ident;);
        }
    }
    Ok(file.into_token_stream().to_string())
}
