//! A kernel's code for the CPU. If its own body has barriers, that becomes a future which pauses at each of them.
//! The CPU then loops over a block's threads from barrier to barrier, and needs no stack for each.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, FnArg, Ident, Item, Pat, PatIdent, Visibility, parse_quote};

use super::Kernel;

struct Barriers<'a> {
    kernel: &'a Ident,
    thread: &'a Ident,
    count: usize,
    /// Set if the thread's name is given to something else, or the kernel names itself.
    is_unfit: bool,
    /// The number of closures and the like around the expression, in which the kernel cannot pause.
    depth: usize,
}

impl VisitMut for Barriers<'_> {
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_pat_ident_mut(&mut self, pattern: &mut PatIdent) {
        self.is_unfit |= self.depth == 0 && pattern.ident == *self.thread;
        visit_mut::visit_pat_ident_mut(self, pattern);
    }

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        let names =
            |it: &Expr, name: &Ident| matches!(it, Expr::Path(it) if it.path.is_ident(name));
        self.is_unfit |= matches!(expression, Expr::Call(call) if names(&call.func, self.kernel));
        if let Expr::MethodCall(call) = expression
            && self.depth == 0
            && call.method == "sync_threads"
            && call.args.is_empty()
            && names(&call.receiver, self.thread)
        {
            let (attributes, thread) = (&call.attrs, &call.receiver);
            *expression = Expr::Verbatim(
                quote!(#(#attributes)* ::cuport_device::__private::kernel::barrier(#thread).await),
            );
            self.count += 1;
            return;
        }
        let is_nested =
            usize::from(matches!(expression, Expr::Closure(_) | Expr::Async(_) | Expr::Const(_)));
        self.depth += is_nested;
        visit_mut::visit_expr_mut(self, expression);
        self.depth -= is_nested;
    }
}

/// The kernel's function, and an expression that runs `body` for a block's threads. `body` is an instance of that
/// function, and `passed` are its arguments after `thread`.
pub(super) fn code(
    kernel: &Kernel,
    thread: &Ident,
    body: &Ident,
    passed: &[TokenStream],
) -> (TokenStream, TokenStream) {
    let mut function = kernel.function.clone();
    (function.attrs, function.vis) = (
        vec![parse_quote!(#[cfg_attr(not(debug_assertions), inline(always))])],
        Visibility::Inherited,
    );
    let mut block = function.block.clone();
    let pauses = match &function.sig.inputs[0] {
        FnArg::Typed(first) if let Pat::Ident(name) = &*first.pat => {
            let mut barriers = Barriers {
                kernel: &function.sig.ident,
                thread: &name.ident,
                count: 0,
                is_unfit: false,
                depth: 0,
            };
            barriers.visit_block_mut(&mut block);
            barriers.count > 0 && !barriers.is_unfit
        }
        _ => false,
    };
    let (private, call) =
        (quote!(::cuport_device::__private), quote!(#body(#thread, #(#passed),*)));
    if !pauses {
        return (
            quote!(#function),
            quote!(#private::each_thread(#[inline(always)] move |#thread| #call)),
        );
    }
    function.sig.output = parse_quote!(-> impl ::core::future::Future<Output = ()>);
    function.block = parse_quote!({ async move #block });
    let run = quote!({
        // This is only type-checked. It shows that the kernel takes references of any lifetime.
        let _ = || #private::each_thread(move |#thread| _ = #call);
        let cuport_start = move |#thread| #call;
        unsafe { #private::each_task(cuport_start) }
    });
    (quote!(#[allow(clippy::manual_async_fn)] #function), run)
}
