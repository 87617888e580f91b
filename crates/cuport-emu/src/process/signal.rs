//! Catches the host touching device memory, at whose addresses nothing is mapped.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use cuport_ptx::Memory;

use crate::device::Device;

static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

pub(crate) fn install() {
    PREVIOUS.get_or_init(|| {
        // SAFETY: all zeros is a valid `sigaction`, and the handler has the type that the flag says.
        unsafe {
            let (mut action, mut previous): (libc::sigaction, libc::sigaction) = mem::zeroed();
            // Not on an alternate stack, which would be too small to read debug information on.
            (action.sa_sigaction, action.sa_flags) =
                (handle as *const () as usize, libc::SA_SIGINFO);
            libc::sigaction(libc::SIGSEGV, &action, &mut previous);
            previous
        }
    });
}

extern "C" fn handle(signal: c_int, details: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes valid details.
    let (address, was_sent) = unsafe { ((*details).si_addr() as u64, (*details).si_code <= 0) };
    // Reporting is not safe in every handler, but is in this one: neither the allocator nor the
    // emulator can have been interrupted, since they never follow a device pointer.
    if !was_sent && Memory::ADDRESSES.contains(&address) {
        Device::with("", |device| device.report_host_access(address));
    }
    // Any other crash happens again on return, and goes where it would have gone.
    // SAFETY: this is the action that was replaced.
    unsafe {
        libc::sigaction(signal, PREVIOUS.get().map_or(ptr::null(), ptr::from_ref), ptr::null_mut());
        if was_sent {
            libc::raise(signal);
        }
    }
}
