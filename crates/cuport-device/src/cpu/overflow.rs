//! Ends the program with a message that names the kernel if one of its threads overflows its stack.
//!
//! Rust touches each page of a large frame in turn, so an overflow always hits the guard page at the
//! end of the stack. The thread cannot be unwound from there, and so the launch cannot return.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use super::stacks::PAGE;

/// The exit status of a program whose kernel has failed.
const FAULT: c_int = 86;

thread_local! {
    /// Where the guard page of the fiber that runs on this host thread is noted, and the name of its kernel.
    static RUNNING: Cell<Option<(*const usize, &'static str)>> = const { Cell::new(None) };
}

/// The handler that was there before. It is usually the one with which `std` watches its own stacks.
static EARLIER: OnceLock<libc::sigaction> = OnceLock::new();

extern "C" fn handle(signal: c_int, about: *mut libc::siginfo_t, context: *mut c_void) {
    type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    // SAFETY: the system describes the fault in `about`, and `watch` keeps the guard's cell alive. A handler may call `write`, `_exit` and
    // `sigaction`, and the earlier handler has the type that its flags say.
    unsafe {
        let address = (*about).si_addr().addr();
        if let Some((_, kernel)) =
            RUNNING.get().filter(|(guard, _)| address.wrapping_sub(**guard) < PAGE)
        {
            let mend = "` has overflowed a thread's stack on the CPU; end its recursion sooner, or pass its large arrays in as `&[Global<T>]`\n";
            for text in ["error: the kernel `", kernel, mend] {
                libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len());
            }
            libc::_exit(FAULT);
        }
        match EARLIER.get() {
            Some(earlier) if earlier.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, Handler>(earlier.sa_sigaction)(signal, about, context);
            }
            // The instruction runs again, and its fault then goes to that handler.
            earlier => {
                _ = libc::sigaction(
                    signal,
                    earlier.map_or(ptr::null(), ptr::from_ref),
                    ptr::null_mut(),
                )
            }
        }
    }
}

/// Installs the handler, unless that has been done.
pub(super) fn catch() {
    EARLIER.get_or_init(|| {
        // SAFETY: zeros are a valid `sigaction`, and `handle` has the type that `SA_SIGINFO` asks
        // for. It runs on the spare stack that `std` gives each thread.
        unsafe {
            let [mut own, mut earlier]: [libc::sigaction; 2] = mem::zeroed();
            own.sa_sigaction = handle as *const () as usize;
            own.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGSEGV, &own, &mut earlier);
            earlier
        }
    });
}

/// While `work` runs, a fault in the page whose address is in `guard` counts as an overflow of a kernel's stack.
/// `work` does not unwind.
pub(super) fn watch(guard: &Cell<usize>, kernel: &'static str, work: impl FnOnce()) {
    let outer = RUNNING.replace(Some((guard.as_ptr(), kernel)));
    work();
    RUNNING.set(outer);
}
