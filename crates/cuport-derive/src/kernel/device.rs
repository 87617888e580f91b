//! A kernel's entry point on a GPU.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::Kernel;
use super::parameter::{Access, Form, Parameter};
use crate::input::local;
use crate::stored::path;

pub(super) fn entry(kernel: &Kernel) -> TokenStream {
    // `cuport-build` collects these lines. From them, the host's build learns which kernel's source
    // holds the line of an error in the GPU build, and so which kernel has to report that error.
    let (file, first, last) = kernel.place();
    eprintln!("cuport kernel {first} {last} {file}");

    let (private, thread, function) = (path(), local("thread"), &kernel.function);
    let (mut declared, mut passed, mut samplers) = (Vec::new(), Vec::new(), Vec::new());
    for (index, parameter @ Parameter { data, form, .. }) in kernel.parameters.iter().enumerate() {
        let value = local(&format!("value_{index}"));
        let length = format_ident!("{value}_length");
        let (declaration, argument) = match *form {
            Form::Value => (quote!(#value: #data), quote!(#value)),
            Form::Flag => (quote!(#value: ::core::primitive::u8), quote!(#value != 0)),
            Form::Memory { is_slice, access } => {
                // Declaring the parameter as a reference tells LLVM that nothing writes to this
                // memory, so LLVM loads it through the read-only cache.
                let pointer = if access == Access::Plain { quote!(&()) } else { quote!(*const ()) };
                let counted = is_slice.then(|| quote!(, #length: usize));
                (
                    quote!(#value: #pointer #counted),
                    parameter.reference(&thread, &quote!(#value), &quote!(#length)),
                )
            }
        };
        if matches!((form, data), (Form::Value, syn::Type::Path(it)) if it.path.segments.last().is_some_and(|it| it.ident == "Sampler"))
        {
            samplers.push(value);
        }
        declared.push(declaration);
        passed.push(argument);
    }
    let (generics, conditions) = (&function.sig.generics, &function.sig.generics.where_clause);
    let (instance, fingerprint) = (kernel.instance(), kernel.fingerprint());
    let (max_threads, min_blocks) = (&kernel.settings.max_threads, &kernel.settings.min_blocks);
    let max_depth = &kernel.settings.max_depth;
    let rounding = if kernel.settings.is_fused { "fused" } else { "exact" };
    let described = String::from_iter(kernel.parameters.iter().map(Parameter::described));
    let comment =
        format!("// cuport kernel {rounding} {{}} {{}} {{}} {}{described}", kernel.name());
    let types = kernel.parameters.iter().map(|parameter| &parameter.data);
    let entries = kernel
        .settings
        .instances
        .iter()
        .map(|arguments| quote!(cuport_entry::<#(#arguments),*> as *const ()));
    let count = entries.len();
    let mut call = quote!(body(#thread, #(#passed),*));
    if !samplers.is_empty() {
        call = quote!(match (#(#private::simple_sampler(#samplers),)*) {
            (#(::core::option::Option::Some(#samplers),)*) => #call,
            _ => #call,
        });
    }
    quote! {
        #[inline(always)]
        #function

        const _: () = {
            unsafe extern "ptx-kernel" fn cuport_entry #generics(#(#declared),*) #conditions {
                let (most, body) = (const { (#max_threads) as u32 }, #instance);
                unsafe {
                    ::core::arch::asm!(#comment, const #fingerprint, const (#max_threads) as u32, const (#min_blocks) as u32, #(const ::core::mem::size_of::<<#types as #private::Stored>::InMemory>(),)* options(nomem, nostack));
                    ::core::arch::asm!("// cuport depth {}", const (#max_depth) as u32, options(nomem, nostack));
                    #private::enter(most, #[inline(always)] |#thread| #call);
                }
            }

            #[used]
            static mut ENTRIES: [*const (); #count] = [#(#entries),*];
        };
    }
}
