//! The `SIGSEGV` handler. It catches host accesses to guarded pages, and to device memory, at whose
//! addresses nothing is mapped.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use cuport_ptx::Memory;

use super::Device;
use crate::process::guard::{self, Level};

static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

pub(crate) fn install() {
    PREVIOUS.get_or_init(|| {
        // SAFETY: all zeros is a valid `sigaction`, and the handler has the type that the flag says.
        unsafe {
            let (mut action, mut previous): (libc::sigaction, libc::sigaction) = mem::zeroed();
            // The handler does not use an alternate stack, which would be too small for reading debug
            // information. It sets `SA_NODEFER` because writing a report may itself touch a guarded
            // page.
            (action.sa_sigaction, action.sa_flags) = (
                *guard::HANDLER.get_or_init(|| handle as *const () as usize),
                libc::SA_SIGINFO | libc::SA_NODEFER,
            );
            libc::sigaction(libc::SIGSEGV, &action, &mut previous);
            previous
        }
    });
}

/// Whether the access that raised a signal was a write, where the processor tells.
fn was_write(context: *mut c_void) -> Option<bool> {
    cfg_select! {
        target_arch = "x86_64" => {
            // SAFETY: the kernel passes a valid context.
            let code = unsafe { (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[libc::REG_ERR as usize] };
            Some(code & 2 != 0)
        }
        _ => {
            let _ = context;
            None
        }
    }
}

extern "C" fn handle(signal: c_int, details: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes valid details.
    let (address, was_sent) = unsafe { ((*details).si_addr() as u64, (*details).si_code <= 0) };
    // Signal handlers usually must not allocate or lock. This one may, because the signals that it
    // handles cannot interrupt either: the allocator never touches device memory or a guarded page, and
    // nor does the emulator while it changes the guards.
    if !was_sent && guard::covers(&(address..address.saturating_add(1))) {
        if crate::process::is_inside() {
            return guard::open_around(address);
        }
        let was_write = was_write(context);
        Device::with("", |device| {
            device.check_host_use(address, was_write == Some(true));
            guard::lower(
                address,
                if was_write == Some(false) { Level::Readable } else { Level::Open },
            );
        });
        return;
    } else if !was_sent && Memory::ADDRESSES.contains(&address) {
        Device::with("", |device| device.report_host_access(address));
    }
    // Any other crash is not the emulator's concern. The previous handler is restored, and gets the
    // signal when the faulting instruction runs again.
    // SAFETY: this is the action that was replaced.
    unsafe {
        libc::sigaction(signal, PREVIOUS.get().map_or(ptr::null(), ptr::from_ref), ptr::null_mut());
        if was_sent {
            libc::raise(signal);
        }
    }
}
