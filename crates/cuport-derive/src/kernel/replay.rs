//! A kernel's entry for `cuport replay`, which runs it on the CPU back end. It is generated only in
//! the library that replay builds, and is called when that library is loaded.

use proc_macro2::TokenStream;
use quote::quote;

use super::parameter::{Form, Parameter};
use super::{Kernel, cpu, host};
use crate::input::local;

pub(super) fn entry(kernel: &Kernel) -> TokenStream {
    let private = quote!(::cuport_device::__private);
    let [request, thread, body] = ["request", "thread", "body"].map(local);
    let (mut read, mut passed) = (Vec::new(), Vec::new());
    for (index, parameter @ Parameter { data, form, .. }) in kernel.parameters.iter().enumerate() {
        let value = local(&format!("value_{index}"));
        read.push(match form {
            Form::Value => quote!(let #value = #request.value::<#data>();),
            Form::Flag => quote!(let #value = #request.value::<u8>() != 0;),
            Form::Memory { .. } => quote!(let #value = #request.memory::<#data>();),
        });
        passed.push(match form {
            Form::Memory { .. } => {
                parameter.reference(&thread, &quote!(#value.0), &quote!(#value.1))
            }
            _ => quote!(#value),
        });
    }
    let (function, instance, fingerprint) =
        (&kernel.function, kernel.instance(), kernel.fingerprint());
    let (generics, conditions) = (&function.sig.generics, &function.sig.generics.where_clause);
    let (instances, found) = (&kernel.settings.instances, host::found(kernel).1);
    let instances = instances.iter().map(|arguments| quote!(#(#arguments),*));
    let (attributes, (code, run)) = (&function.attrs, cpu::code(kernel, &thread, &body, &passed));
    quote! {
        const _: () = {
            #(#attributes)*
            #code

            fn cuport_serve #generics() #conditions {
                let Some(mut #request) = #private::Request::of(const { #fingerprint }) else { return };
                #(#read)*
                let #body = #instance;
                #request.run(#found, &#run)
            }

            extern "C" fn cuport_loaded() {
                #(cuport_serve::<#instances>();)*
            }

            #[used]
            #[unsafe(link_section = ".init_array")]
            static CUPORT_LOADED: extern "C" fn() = cuport_loaded;
        };
    }
}
