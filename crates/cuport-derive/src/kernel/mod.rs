//! The `kernel` attribute. It is expanded twice: for the host, and by `cuport-build` for a GPU.

mod cpu;
mod device;
mod host;
mod parameter;
mod replay;
mod settings;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Error, FnArg, GenericParam, ItemFn, Result, Safety};

use self::parameter::Parameter;
use self::settings::Settings;
use crate::stored::path;

struct Kernel {
    function: ItemFn,
    settings: Settings,
    /// The parameters that follow the `Thread`.
    parameters: Vec<Parameter>,
}

pub(crate) fn expand(settings: TokenStream, function: ItemFn) -> Result<TokenStream> {
    let signature = &function.sig;
    let is_thread = |input: &FnArg| match input {
        FnArg::Typed(typed) => {
            parameter::last_name(&typed.ty).is_some_and(|last| last.ident == "Thread")
        }
        FnArg::Receiver(_) => false,
    };
    let mistake = if !matches!(signature.safety, Safety::Default) {
        Some("a kernel is a safe function")
    } else if signature.asyncness.is_some() || signature.abi.is_some() {
        Some("a kernel is a plain `fn`")
    } else if !matches!(signature.output, syn::ReturnType::Default) {
        Some("a kernel returns nothing; have it write its result to a `&Global<T>`")
    } else if signature.generics.lifetimes().next().is_some() {
        Some("a kernel has no named lifetimes; leave them out")
    } else if !signature.inputs.first().is_some_and(is_thread) {
        Some("a kernel's first parameter is its thread: `t: Thread`")
    } else {
        None
    };
    if let Some(mistake) = mistake {
        return Err(Error::new(signature.ident.span(), mistake));
    }
    let mut kernel = Kernel {
        settings: Settings::parse(settings, signature)?,
        parameters: signature
            .inputs
            .iter()
            .enumerate()
            .skip(1)
            .map(Parameter::new)
            .collect::<Result<_>>()?,
        function,
    };
    crate::wrapping::rewrite(&mut kernel.function.block, kernel.settings.is_wrapping)?;
    if std::env::var_os("CUPORT_BUILDING_FOR_GPU").is_some() {
        return Ok(device::entry(&kernel));
    }
    // The variable names one package, so that none of its dependencies keeps such an entry.
    let is_for_replay = std::env::var("CUPORT_BUILDING_FOR_REPLAY")
        .is_ok_and(|package| std::env::var("CARGO_PKG_NAME") == Ok(package));
    let mut tokens = host::launcher(&kernel);
    tokens.extend(is_for_replay.then(|| replay::entry(&kernel)));
    Ok(tokens)
}

impl Kernel {
    fn name(&self) -> String {
        self.function.sig.ident.unraw().to_string()
    }

    /// The kernel's source file, and the kernel's first and last line in that file.
    fn place(&self) -> (String, usize, usize) {
        let [first, last] =
            [self.function.sig.ident.span(), self.function.block.brace_token.span.close()];
        let file = first.unwrap().local_file().and_then(|file| file.canonicalize().ok());
        (
            file.unwrap_or_default().display().to_string(),
            // The entry's own code has the line of the attribute.
            first.unwrap().line().min(Span::call_site().unwrap().line()),
            last.unwrap().line(),
        )
    }

    /// The function's name with its own generic parameters as arguments, such as `sum::<T, N>`.
    fn instance(&self) -> TokenStream {
        let name = &self.function.sig.ident;
        let (_, used, _) = self.function.sig.generics.split_for_impl();
        let used = used.as_turbofish();
        quote!(#name #used)
    }

    /// A constant expression that hashes the kernel's name, module, `max_threads`, generic
    /// arguments and parameters. The host's build and the GPU build get the same value only if they
    /// agree on all of these.
    fn fingerprint(&self) -> TokenStream {
        let (kernel, name, max_threads) = (path(), self.name(), &self.settings.max_threads);
        let generics = self.function.sig.generics.params.iter().map(|generic| match generic {
            GenericParam::Const(syn::ConstParam { ident, .. }) => quote!(#ident as u64),
            GenericParam::Type(syn::TypeParam { ident, .. }) => {
                quote!(<#ident as #kernel::Stored>::FINGERPRINT)
            }
            GenericParam::Lifetime(lifetime) => lifetime.to_token_stream(),
        });
        let parameters = self.parameters.iter().map(Parameter::fingerprint);
        quote! {
            #kernel::Fingerprint::of(#name).within(::core::module_path!()).and((#max_threads) as u64)
                #(.and(#generics))* #(#parameters)* .0
        }
    }
}
