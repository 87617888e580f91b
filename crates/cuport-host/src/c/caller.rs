//! The memory of a program in C that calls a drafted library. Its pointers are plain addresses, which cannot be
//! checked, and so are followed only on a thread that has called [`trust`].

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_void;
use std::{ptr, slice};

use cuport_kernel::{Local, Ptr};

unsafe extern "C" {
    fn free(memory: *mut c_void);
    fn realloc(memory: *mut c_void, bytes: usize) -> *mut c_void;
    fn fflush(file: *mut c_void) -> i32;
}

/// No memory lies below the first of these addresses, and none of a process from the second on.
const ADDRESSES: std::ops::Range<u64> = 4096..1 << 48;

thread_local!(static IS_TRUSTED: Cell<bool> = const { Cell::new(false) });

/// From now on, this thread must follow or free an address only where the same would be defined in C.
pub(crate) unsafe fn trust() {
    IS_TRUSTED.set(true);
}

/// An address in the caller's memory.
#[derive(Clone, Copy)]
pub(crate) struct Address(usize);

impl Address {
    pub(crate) fn of<T>(pointer: Ptr<T>) -> Option<Self> {
        let bits = pointer.address();
        (ADDRESSES.contains(&bits) && IS_TRUSTED.get()).then_some(Self(bits as usize))
    }

    pub(super) fn cells(self, offset: usize, count: usize) -> &'static [Local<u8>] {
        // SAFETY: the promise to `trust` covers these bytes, and a cell has the layout of its value.
        unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(self.0 + offset), count) }
    }

    pub(super) fn free(self) {
        // SAFETY: the promise to `trust`.
        unsafe { free(ptr::with_exposed_provenance_mut(self.0)) }
    }

    pub(super) fn realloc(self, bytes: u64) -> Ptr<u8> {
        // SAFETY: the promise to `trust`.
        let moved = unsafe { realloc(ptr::with_exposed_provenance_mut(self.0), bytes as usize) };
        Ptr::from_bits(moved.expose_provenance() as u64)
    }
}

/// Writes what the caller has printed, so that it comes before what the library prints.
pub(crate) fn flush() {
    // SAFETY: a null pointer asks for all files.
    unsafe { fflush(ptr::null_mut()) };
}
