//! Finds the real libc functions behind the ones that this library intercepts.

use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The address of the next definition of `name` after this library's, cached in `known`. It takes no
/// lock, because `malloc` calls it and may be re-entered.
pub(crate) fn find(name: &str, known: &AtomicUsize) -> usize {
    if known.load(Ordering::Relaxed) == 0
        && let Ok(name) = CStr::from_bytes_until_nul(name.as_bytes())
    {
        // SAFETY: the name is a string.
        known.store(
            unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) } as usize,
            Ordering::Relaxed,
        );
    }
    known.load(Ordering::Relaxed)
}

/// Calls the function `$name` that the program would have called without this library.
macro_rules! call_next {
    ($name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {{
        static NEXT: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
        let next = $crate::process::next::find(concat!(stringify!($name), "\0"), &NEXT);
        // SAFETY: libc has each of these functions, with the type that is spelt out for it.
        let next = unsafe { std::mem::transmute::<usize, extern "C" fn($($type),*) -> $result>(next) };
        next($($argument),*)
    }};
}

pub(crate) use call_next;
