//! Turns a kernel's panic into data. Only a panic hook learns where a panic was.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IN_KERNEL: Cell<bool> = const { Cell::new(false) };
    static PLACE: Cell<Option<(String, u32)>> = const { Cell::new(None) };
}

/// Runs `work`. The error has the message, the file and the line of its panic, which is not printed.
pub(super) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, (String, String, u32)> {
    static HOOK: Once = Once::new();
    // A program that aborts at a panic needs the usual message. No hook can be set during a panic.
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
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IN_KERNEL.set(outer);
    outcome.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let message = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
        // The program may have put a hook of its own in place of this one.
        let (file, line) = PLACE.take().unwrap_or(("an unknown file".into(), 0));
        (message.to_owned(), file, line)
    })
}
