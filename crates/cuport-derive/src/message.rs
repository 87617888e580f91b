//! Turns a format string and its arguments into calls with which a GPU sends them to the host,
//! where they are formatted.
//!
//! The host's build compiles the same source with the macros of `std`, which report any mistake in
//! a format string. So this module needs no detailed errors of its own.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, Lit, LitStr, Result, Token};

/// The macro's input, such as `panic ["start"] (left, right) "{x}", ...`. The first word is
/// `panic`, `print` or `println`. The text in brackets, which goes before the message, is optional,
/// and so is the pair in parentheses.
pub(crate) struct Message {
    kind: Ident,
    start: Option<Expr>,
    /// The two sides of an `assert_eq!`.
    sides: Option<TokenStream>,
    format: Expr,
    arguments: Punctuated<Expr, Token![,]>,
}

impl Parse for Message {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let (kind, mut start, mut sides) = (input.parse()?, None, None);
        if input.peek(syn::token::Bracket) {
            let inside;
            syn::bracketed!(inside in input);
            start = Some(inside.parse()?);
        }
        if input.peek(syn::token::Paren) {
            let inside;
            syn::parenthesized!(inside in input);
            sides = Some(inside.parse()?);
        }
        let format = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { kind, start, sides, format, arguments: Punctuated::parse_terminated(input)? })
    }
}

fn literal(expression: &Expr) -> Option<&LitStr> {
    match expression {
        Expr::Group(group) => literal(&group.expr),
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text),
        _ => None,
    }
}

pub(crate) fn expand(message: Message) -> Result<TokenStream> {
    let Message { kind, start, sides, format, arguments } = message;
    let (kernel, panics) = (crate::stored::path(), kind == "panic");
    let text = match literal(&format) {
        // A panic with nothing to format stays `core::panic!`, because it may be in a constant or a
        // `const fn`, where no other way to panic compiles.
        Some(text) if panics && start.is_none() && !text.value().contains('{') => {
            return Ok(quote!(::core::panic!(#text)));
        }
        Some(text) => text,
        None if panics => return Ok(quote!(::core::panic!(#format, #arguments))),
        None => {
            return Err(Error::new(format.span(), "a GPU needs the format as a string literal"));
        }
    };
    let mut pieces = Pieces { arguments: Vec::new(), next: 0, span: text.span(), panics };
    for argument in arguments {
        pieces.arguments.push(match argument {
            Expr::Assign(named) => {
                let name = &named.left;
                (quote!(#name).to_string(), *named.right)
            }
            other => (String::new(), other),
        });
    }
    let unreadable = || Error::new(text.span(), "this format string cannot be read");
    let (to, start) = (writer(), start.iter());
    let mut body = pieces.of(&text.value()).ok_or_else(unreadable)?;
    if let Some(sides) = sides {
        let [left, right] = ["left", "right"].map(|side| Ident::new(side, Span::mixed_site()));
        let debug = quote!(#kernel::Format { letter: b'?', ..#kernel::Format::PLAIN });
        let shown = [&left, &right].map(|side| pieces.show(side, &debug));
        body.extend(quote!(let (#left, #right) = (#sides);));
        for (label, side) in ["\n  left: ", "\n right: "].into_iter().zip(shown) {
            body.extend(quote!(#to.text(#label); #side));
        }
    }
    let end = (kind == "println").then(|| quote!(#to.text("\n");));
    let write = quote!(|#to: &mut #kernel::Writer| { #(#to.text(#start);)* #body #end });
    let call = match panics {
        true => quote!(#kernel::panic_with(::core::panic::Location::caller(), #write)),
        false => quote!(#kernel::print(#write)),
    };
    let names = (0..pieces.arguments.len()).map(|index| pieces.name(index));
    let values = pieces.arguments.iter().map(|(_, value)| value);
    Ok(quote!(match (#(&(#values),)*) { (#(#names,)*) => { use #kernel::Unshown as _; #call } }))
}

fn writer() -> Ident {
    Ident::new("to", Span::mixed_site())
}

/// The state while a format string is split into pieces of text and arguments to show.
struct Pieces {
    /// The arguments, each with its name. The name of a positional argument is empty.
    arguments: Vec<(String, Expr)>,
    /// The index of the argument that the next `{}` stands for.
    next: usize,
    span: Span,
    panics: bool,
}

impl Pieces {
    fn name(&self, index: usize) -> Ident {
        format_ident!("argument_{index}", span = Span::mixed_site().located_at(self.span))
    }

    /// The variable that holds the argument which the format string writes as `spelt`: nothing, an
    /// index or a name. An unknown name captures a variable, as it does in `format!`.
    fn argument(&mut self, spelt: &str) -> Option<Ident> {
        let known = self.arguments.iter().position(|(name, _)| name == spelt);
        let index = if spelt.is_empty() {
            self.next += 1;
            self.next - 1
        } else if let Some(index) = spelt.parse().ok().or(known) {
            index
        } else {
            let mut captured: Ident = syn::parse_str(spelt).ok()?;
            captured.set_span(self.span);
            self.arguments.push((spelt.into(), syn::parse_quote!(#captured)));
            self.arguments.len() - 1
        };
        (index < self.arguments.len()).then(|| self.name(index))
    }

    fn of(&mut self, mut rest: &str) -> Option<TokenStream> {
        let (mut code, mut text, to) = (TokenStream::new(), String::new(), writer());
        while let Some((before, after)) = rest.find(['{', '}']).map(|at| rest.split_at(at)) {
            text += before;
            if after.starts_with("{{") || after.starts_with("}}") {
                text += &after[..1];
                rest = &after[2..];
                continue;
            }
            let inside;
            (inside, rest) = after.strip_prefix('{')?.split_once('}')?;
            let (argument, format) = inside.trim_end().split_once(':').unwrap_or((inside, ""));
            let (format, argument) = (self.format(format)?, self.argument(argument.trim())?);
            let (text, shown) = (std::mem::take(&mut text), self.show(&argument, &format));
            code.extend(quote!(#to.text(#text); #shown));
        }
        text += rest;
        Some(quote!(#code #to.text(#text);))
    }

    fn show(&self, value: &Ident, format: &TokenStream) -> TokenStream {
        let (kernel, to) = (crate::stored::path(), writer());
        match self.panics {
            true => quote!(#kernel::Lenient(#value).cuport_show(#to, #format);),
            false => quote_spanned!(self.span=> #kernel::Show::cuport_show(#value, #to, #format);),
        }
    }

    /// Reads `[[fill]align][sign][#][0][width][.precision][letter]`.
    fn format(&mut self, mut rest: &str) -> Option<TokenStream> {
        let (mut letters, is_align) = (rest.chars(), |c: char| "<^>".contains(c));
        let (fill, align, length) = match (letters.next(), letters.next()) {
            (Some(fill), Some(align)) if is_align(align) => (fill, align, fill.len_utf8() + 1),
            (Some(align), _) if is_align(align) => (' ', align, 1),
            _ => (' ', ' ', 0),
        };
        rest = &rest[length..];
        let [plus, _, alternate, zero] = ['+', '-', '#', '0'].map(|mark| {
            let after = rest.strip_prefix(mark).filter(|after| !after.starts_with('$'));
            rest = after.unwrap_or(rest);
            u8::from(after.is_some())
        });
        let width = self.count(&mut rest).unwrap_or(quote!(0));
        let precision = match rest.strip_prefix('.') {
            Some(after) => {
                rest = after;
                self.count(&mut rest)?
            }
            None => quote!(u16::MAX),
        };
        let letter = rest.bytes().next().unwrap_or(b' ');
        let (kernel, fill, align) = (crate::stored::path(), u32::from(fill), align as u8);
        Some(quote!(#kernel::Format {
            fill: #fill, align: #align, plus: #plus, alternate: #alternate, zero: #zero,
            width: #width, precision: #precision, letter: #letter,
        }))
    }

    /// Reads a width or a precision: `12`, `name$` or `*`.
    fn count(&mut self, rest: &mut &str) -> Option<TokenStream> {
        let named = rest.split_once('$').filter(|(name, _)| !name.contains('.'));
        if let Some((name, after)) = rest.strip_prefix('*').map(|after| ("", after)).or(named) {
            *rest = after;
            return self.argument(name).map(|argument| quote!(*#argument as u16));
        }
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let count: u16 = rest[..rest.len() - after.len()].parse().ok()?;
        *rest = after;
        Some(quote!(#count))
    }
}
