//! Catches a kernel's panic and returns it as data. This needs a panic hook, because `catch_unwind`
//! does not give the panic's file and line.

use std::any::Any;
use std::cell::Cell;
use std::panic;
use std::sync::Once;

thread_local! {
    static IN_KERNEL: Cell<bool> = const { Cell::new(false) };
    static PLACE: Cell<Option<(String, u32)>> = const { Cell::new(None) };
}

/// Runs `work`, which catches its own panics. Nothing is printed for them.
pub(super) fn quietly(work: impl FnOnce()) {
    static HOOK: Once = Once::new();
    // The hook hides the panic's message, so it is not installed in a program that aborts at a
    // panic and could never report the error. Nor does `std` allow setting a hook during a panic.
    if cfg!(panic = "unwind") && !std::thread::panicking() {
        HOOK.call_once(|| {
            let outer = panic::take_hook();
            panic::set_hook(Box::new(move |info| match IN_KERNEL.get() {
                true => PLACE.set(info.location().map(|at| (at.file().to_owned(), at.line()))),
                false => outer(info),
            }));
        });
    }
    let outer = IN_KERNEL.replace(true);
    work();
    IN_KERNEL.set(outer);
}

/// The message, the file and the line of the panic that has just been caught.
pub(super) fn describe(payload: &dyn Any) -> (String, String, u32) {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let message = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
    // The place is missing if the program has replaced this hook with one of its own.
    let (file, line) = PLACE.take().unwrap_or(("an unknown file".into(), 0));
    (message.to_owned(), file, line)
}
