//! Notices when a kernel changes a thread-local.
//!
//! The fibers on one host thread share its thread-locals. Code that keeps a borrow in one, as the crate
//! scoped-tls does, counts on nothing else running there until its scope ends. So a kernel's thread
//! that has changed a thread-local must not be paused.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::LazyLock;
use std::{ptr, slice};

use crate::host_memory::copy;

thread_local! {
    /// Its address shows where the other thread-locals of the same thread are.
    static ANCHOR: u8 = const { 0 };
}

fn anchor() -> usize {
    ANCHOR.with(|anchor| ptr::from_ref(anchor).expose_provenance())
}

/// How far before the anchor the program's thread-locals start, and how many bytes they take. They
/// are one block, which has the same layout in every thread.
static BLOCK: LazyLock<(usize, usize)> = LazyLock::new(|| {
    unsafe extern "C" fn visit(
        module: *mut libc::dl_phdr_info,
        _: usize,
        found: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a module and its headers, and passes on the pointer below.
        let (module, headers, found) = unsafe {
            let headers = slice::from_raw_parts((*module).dlpi_phdr, (*module).dlpi_phnum.into());
            (&*module, headers, &mut *found.cast::<Range<usize>>())
        };
        let size = headers.iter().find(|it| it.p_type == libc::PT_TLS).map_or(0, |it| it.p_memsz);
        let start = module.dlpi_tls_data.expose_provenance();
        *found = start..start + size as usize;
        found.contains(&anchor()).into()
    }

    let (anchor, mut found) = (anchor(), 0..0_usize);
    // SAFETY: `visit` takes its last argument for a `Range`.
    let has_found = unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) } != 0;
    assert!(has_found, "the loader lists the module that this code is in");
    (anchor - found.start, found.len())
});

/// Compares this host thread's thread-locals with an earlier copy of their bytes.
pub(super) struct ThreadLocals {
    start: usize,
    noted: Box<[u8]>,
    now: Box<[u8]>,
}

impl ThreadLocals {
    pub(super) fn new() -> Self {
        // `println!` would otherwise set this one at its first use.
        std::hint::black_box(std::thread::current().id());
        let (before, size) = *BLOCK;
        Self { start: anchor() - before, noted: vec![0; size].into(), now: vec![0; size].into() }
    }

    fn copy(start: usize, to: &mut [u8]) {
        // SAFETY: the block lasts as long as its thread, which is the one that runs the launch's block.
        unsafe { copy(start, to.as_mut_ptr().expose_provenance(), to.len()) };
    }

    pub(super) fn note(&mut self) {
        Self::copy(self.start, &mut self.noted);
    }

    /// Whether any has changed since the last call of [`note`](Self::note).
    pub(super) fn have_changed(&mut self) -> bool {
        Self::copy(self.start, &mut self.now);
        self.now != self.noted
    }
}
