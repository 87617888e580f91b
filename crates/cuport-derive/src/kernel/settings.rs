//! The settings in the parentheses of `#[kernel(...)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, Parser};
use syn::{Error, Expr, GenericArgument, GenericParam, Ident, Result, Signature, Token};

const MOST_INSTANCES: usize = 1024;

pub(super) struct Settings {
    pub(super) max_threads: TokenStream,
    /// Zero if the attribute has no `min_blocks`.
    pub(super) min_blocks: TokenStream,
    /// Whether a GPU may fuse a multiplication and an addition into one instruction, which rounds once.
    pub(super) is_fused: bool,
    pub(super) is_wrapping: bool,
    /// How deep its functions may recurse. Zero if the attribute has no `max_depth`.
    pub(super) max_depth: TokenStream,
    /// The generic arguments of each instance.
    pub(super) instances: Vec<Vec<GenericArgument>>,
}

impl Settings {
    pub(super) fn parse(tokens: TokenStream, signature: &Signature) -> Result<Self> {
        let (mut max_threads, mut min_blocks) = (quote!(1024), quote!(0));
        let mut lists: Vec<(Ident, Vec<GenericArgument>)> = Vec::new();
        let (mut is_fused, mut is_wrapping, mut max_depth) = (false, false, quote!(0));
        let parser = syn::meta::parser(|meta| {
            if meta.path.is_ident("fused") {
                is_fused = true;
                return Ok(());
            }
            if meta.path.is_ident("wrapping") {
                is_wrapping = true;
                return Ok(());
            }
            if meta.path.is_ident("instances") {
                return meta.parse_nested_meta(|generic| {
                    let (value, list);
                    value = generic.value()?;
                    syn::bracketed!(list in value);
                    let list = list.parse_terminated(GenericArgument::parse, Token![,])?;
                    lists.push((generic.path.require_ident()?.clone(), list.into_iter().collect()));
                    Ok(())
                });
            }
            let setting = match meta.path.get_ident().map(Ident::to_string).as_deref() {
                Some("max_threads") => &mut max_threads,
                Some("min_blocks") => &mut min_blocks,
                Some("max_depth") => &mut max_depth,
                _ => {
                    return Err(
                        meta.error("expected `max_threads`, `min_blocks`, `max_depth`, `fused`, `wrapping` or `instances`")
                    );
                }
            };
            *setting = meta.value()?.parse::<Expr>()?.into_token_stream();
            Ok(())
        });
        parser.parse2(tokens)?;

        let mut instances = vec![Vec::new()];
        for generic in &signature.generics.params {
            let (name, example) = match generic {
                GenericParam::Const(constant) => (&constant.ident, "128, 256"),
                GenericParam::Type(ty) => (&ty.ident, "f32, f64"),
                GenericParam::Lifetime(_) => continue,
            };
            let Some(index) = lists.iter().position(|(known, _)| known == name) else {
                let mend = format!("#[kernel(instances({name} = [{example}]))]");
                let message =
                    format!("say for which `{name}` a GPU is to have this kernel: `{mend}`");
                return Err(Error::new(name.span(), message));
            };
            let (_, list) = lists.remove(index);
            if instances.len() * list.len() > MOST_INSTANCES {
                let message =
                    format!("a kernel has at most {MOST_INSTANCES} instances; shorten the lists");
                return Err(Error::new(name.span(), message));
            }
            let longer = |start: &Vec<GenericArgument>| {
                Vec::from_iter(
                    list.iter().map(|last| [&start[..], std::slice::from_ref(last)].concat()),
                )
            };
            instances = instances.iter().flat_map(longer).collect();
        }
        match lists.first() {
            Some((name, _)) => {
                Err(Error::new(name.span(), "this is no generic parameter, or is named twice"))
            }
            None => {
                Ok(Self { max_threads, min_blocks, is_fused, is_wrapping, max_depth, instances })
            }
        }
    }
}
