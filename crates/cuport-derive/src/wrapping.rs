//! Rewrites the body of a function that is marked `wrapping`: its integer operators, and its loops
//! that are marked `unroll`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, BinOp, Block, Error, Expr, Ident, LitInt, Result, Token, UnOp};

use crate::input::local;
use crate::stored::path;

const MOST_COPIES: usize = 256;
/// The macros whose arguments are expressions.
const WITH_EXPRESSIONS: [&str; 13] = [
    "fscanf",
    "sscanf",
    "assert",
    "assert_eq",
    "assert_ne",
    "format",
    "fprintf",
    "panic",
    "print",
    "printf",
    "println",
    "snprintf",
    "sprintf",
];

struct Rewriter {
    is_wrapping: bool,
    is_for_gpu: bool,
    error: Option<Error>,
}

/// Unrolls the marked loops of `body`, and with `is_wrapping` makes its operators wrap.
pub(crate) fn rewrite(body: &mut Block, is_wrapping: bool) -> Result<()> {
    let is_for_gpu = std::env::var_os("CUPORT_BUILDING_FOR_GPU").is_some();
    let mut rewriter = Rewriter { is_wrapping, is_for_gpu, error: None };
    rewriter.visit_block_mut(body);
    rewriter.error.map_or(Ok(()), Err)
}

/// The operator's function, and whether the operator assigns.
fn function(operator: BinOp) -> Option<(&'static str, bool)> {
    let sign = operator.to_token_stream().to_string();
    let (bare, assigns) = sign.strip_suffix('=').map_or((&*sign, false), |bare| (bare, true));
    let known = [
        ("+", "add"),
        ("-", "sub"),
        ("*", "mul"),
        ("/", "div"),
        ("%", "rem"),
        ("<<", "shl"),
        (">>", "shr"),
    ];
    known.into_iter().find(|(sign, _)| *sign == bare).map(|(_, name)| (name, assigns))
}

fn literal(expression: &Expr) -> Option<&syn::Lit> {
    if let Expr::Lit(constant) = expression { Some(&constant.lit) } else { None }
}

impl Rewriter {
    /// Whether Rust's own operator already does what is wanted. A GPU never checks for overflow.
    fn is_plain(&self, name: &str, [left, right]: [&Expr; 2]) -> bool {
        let whole = match literal(right) {
            Some(syn::Lit::Int(whole)) => whole.base10_parse::<u64>().ok(),
            _ => None,
        };
        [left, right].into_iter().any(|it| matches!(literal(it), Some(syn::Lit::Float(_))))
            || match name {
                "div" | "rem" => whole.is_some(),
                "shl" | "shr" => whole.is_some_and(|bits| bits < 8),
                _ => self.is_for_gpu,
            }
    }

    /// Each form keeps Rust's own operator in one arm, which infers the types and serves those that
    /// are no integers.
    fn wrapped(&self, expression: &Expr) -> Option<TokenStream> {
        let ([left, right, value], private) = (["left", "right", "value"].map(local), path());
        let none = quote!(::core::option::Option::None);
        let some = quote!(::core::option::Option::Some);
        let binary = match expression {
            Expr::Unary(syn::ExprUnary { op: sign @ UnOp::Neg(_), expr, .. }) => {
                return (!self.is_for_gpu && literal(expr).is_none()).then(|| quote_spanned! {sign.span()=>
                    (match #expr { #left => match #private::operators::neg(&#left) { #none => -#left, #some(#value) => #value } })
                });
            }
            Expr::Binary(binary) => binary,
            _ => return None,
        };
        let (sign, [first, second]) = (binary.op, [&*binary.left, &*binary.right]);
        let (name, assigns) =
            function(sign).filter(|(name, _)| !self.is_plain(name, [first, second]))?;
        let amount =
            if name.starts_with("sh") { quote!(&(#right as u32)) } else { quote!(&#right) };
        let name = Ident::new(name, sign.span());
        Some(match assigns {
            true => quote_spanned! {sign.span()=>
                (match (#second, &mut #first) {
                    (#right, #left) => match #private::operators::#name(&*#left, #amount) { #none => *#left #sign #right, #some(#value) => *#left = #value }
                })
            },
            false => quote_spanned! {sign.span()=>
                (match (#first, #second) {
                    (#left, #right) => match #private::operators::#name(&#left, #amount) { #none => #left #sign #right, #some(#value) => #value }
                })
            },
        })
    }

    /// Removes `#[unroll(N)]`, and returns `N` if the loop is to be unrolled in this build.
    fn copies(&mut self, attributes: &mut Vec<Attribute>) -> Option<usize> {
        let attribute =
            attributes.remove(attributes.iter().position(|it| it.path().is_ident("unroll"))?);
        let count = attribute.parse_args::<LitInt>().and_then(|count| count.base10_parse()).ok();
        let count = count.filter(|count| (1..=MOST_COPIES).contains(count));
        if count.is_none() {
            let message =
                format!("write `#[unroll(N)]`, where N is a number from 1 to {MOST_COPIES}");
            self.error = Some(Error::new_spanned(attribute, message));
        }
        count.filter(|_| self.is_for_gpu)
    }

    /// The copies of a loop's body stand one after the other in a loop of their own. A `continue`
    /// starts again at the first copy, which is as good as the next.
    fn unrolled(&mut self, expression: &mut Expr) -> Option<TokenStream> {
        let (items, private) = (local("items"), path());
        let (count, label, start, pass) = match expression {
            Expr::ForLoop(syn::ExprForLoop { attrs, label, pat, expr, body, .. }) => (
                self.copies(attrs)?,
                label,
                quote!(let mut #items = ::core::iter::IntoIterator::into_iter(#expr);),
                quote!(match ::core::iter::Iterator::next(&mut #items) { ::core::option::Option::Some(#pat) => #body, _ => break }),
            ),
            Expr::While(syn::ExprWhile { attrs, label, cond, body, .. }) => {
                (self.copies(attrs)?, label, quote!(), quote!(if #cond #body else { break }))
            }
            _ => return None,
        };
        let passes = vec![pass; count];
        Some(quote!({ #start #label loop { #private::stay_rolled(); #(#passes)* } }))
    }
}

impl VisitMut for Rewriter {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        match expression {
            // These have constants, in which no function can be called.
            Expr::Const(_) => return,
            Expr::Repeat(repeat) => return self.visit_expr_mut(&mut repeat.expr),
            _ => visit_mut::visit_expr_mut(self, expression),
        }
        let wrapped = self.is_wrapping.then(|| self.wrapped(expression)).flatten();
        if let Some(tokens) = wrapped.or_else(|| self.unrolled(expression)) {
            *expression = Expr::Verbatim(tokens);
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if WITH_EXPRESSIONS
            .iter()
            .any(|name| call.path.segments.last().is_some_and(|it| it.ident == name))
            && let Ok(mut arguments) =
                call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        {
            // Without a message of its own, `assert!` would quote the rewritten condition.
            if call.path.is_ident("assert") && arguments.len() == 1 && self.is_wrapping {
                let text = format!("assertion failed: {}", call.tokens)
                    .replace('{', "{{")
                    .replace('}', "}}");
                arguments.push(syn::parse_quote!(#text));
            }
            arguments.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            call.tokens = arguments.into_token_stream();
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
}
