//! The macros of `cuport-device`, which documents them.
#![forbid(unsafe_code)]

mod c_type;
mod kernels;
mod structs;

use proc_macro::TokenStream;
use syn::{Error, parse_macro_input};

/// Copies a struct that owns arrays to the device and back; see the trait.
#[proc_macro_derive(DeepCopy, attributes(device))]
pub fn deep_copy(input: TokenStream) -> TokenStream {
    structs::deep_copy(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// Copies a `#[repr(C)]` struct of numbers as it is; see the trait.
#[proc_macro_derive(Flat)]
pub fn flat(input: TokenStream) -> TokenStream {
    structs::flat(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// Marks a `#[repr(C)]` struct as the twin of the C++ struct of the same name; see the trait.
#[proc_macro_derive(CType)]
pub fn c_type(input: TokenStream) -> TokenStream {
    c_type::c_type(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// Declares the kernels of `kernels/NAME.cu`, and makes a function that launches each.
#[proc_macro_attribute]
pub fn kernels(name: TokenStream, block: TokenStream) -> TokenStream {
    kernels::declare(&parse_macro_input!(name), &parse_macro_input!(block))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}
