//! The macros of `cuport-device` and `cuport-kernel`, which document them.
#![forbid(unsafe_code)]

mod c_type;
mod input;
mod kernel;
mod kernels;
mod message;
mod stored;
mod structs;
mod wrapping;

use proc_macro::TokenStream;
use quote::quote;
use syn::{Error, Result, parse_macro_input};

type Expansion = Result<proc_macro2::TokenStream>;

fn finished(expansion: Expansion) -> TokenStream {
    expansion.unwrap_or_else(Error::into_compile_error).into()
}

/// Leaves `code` out of the build for a GPU, which has no `cuport-device`.
fn on_host(code: Expansion) -> Expansion {
    code.map(|code| quote!(#[cfg(not(target_arch = "nvptx64"))] const _: () = { #code };))
}

/// Copies a struct that owns arrays to the device and back; see the trait.
#[proc_macro_derive(DeepCopy, attributes(device))]
pub fn deep_copy(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input);
    finished([on_host(structs::deep_copy(&input)), stored::deep(&input)].into_iter().collect())
}

/// Copies a `#[repr(C)]` struct of numbers as it is; see the trait.
#[proc_macro_derive(Flat)]
pub fn flat(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input);
    finished([on_host(structs::flat(&input)), stored::plain(&input)].into_iter().collect())
}

/// Marks a `#[repr(C)]` struct as the twin of the C++ struct of the same name; see the trait.
#[proc_macro_derive(CType)]
pub fn c_type(input: TokenStream) -> TokenStream {
    finished(on_host(c_type::c_type(&parse_macro_input!(input))))
}

/// Declares the kernels of `kernels/NAME.cu`, and makes a function that launches each.
#[proc_macro_attribute]
pub fn kernels(name: TokenStream, block: TokenStream) -> TokenStream {
    finished(kernels::declare(&parse_macro_input!(name), &parse_macro_input!(block)))
}

/// Makes a function a kernel. On the host, it is replaced by a function of the same name that
/// launches the kernel.
#[proc_macro_attribute]
pub fn kernel(settings: TokenStream, function: TokenStream) -> TokenStream {
    finished(kernel::expand(settings.into(), parse_macro_input!(function)))
}

/// Gives a function the integer operators of a GPU, on every back end and under every profile: they
/// wrap, and a shift by the type's width or more shifts all bits out. Its loops may be marked
/// `#[unroll(N)]`.
#[proc_macro_attribute]
pub fn wrapping(_: TokenStream, function: TokenStream) -> TokenStream {
    let mut function: syn::ItemFn = parse_macro_input!(function);
    finished(wrapping::rewrite(&mut function.block, true).map(|()| quote!(#function)))
}

/// Derives only those parts of `Flat` that kernels need. It is for the `#[repr(C)]` structs of
/// `cuport-kernel` itself, which cannot depend on `cuport-device`.
#[doc(hidden)]
#[proc_macro_derive(Plain)]
pub fn plain(input: TokenStream) -> TokenStream {
    finished(stored::plain(&parse_macro_input!(input)))
}

/// What `panic!` and `println!` become on a GPU.
#[doc(hidden)]
#[proc_macro]
pub fn __message(input: TokenStream) -> TokenStream {
    finished(message::expand(parse_macro_input!(input)))
}
