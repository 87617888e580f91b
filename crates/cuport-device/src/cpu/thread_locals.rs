//! Notices when a kernel changes a thread-local.
//!
//! The fibers on one host thread share its thread-locals. Code that keeps a borrow in one, as the crate
//! scoped-tls does, counts on nothing else running there until its scope ends. So a kernel's thread
//! that has changed a thread-local must not be paused.
#![allow(unsafe_code)]

use std::arch::asm;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::ops::Range;
use std::slice;
use std::sync::LazyLock;

use crate::host_memory::copy;

/// The bytes that are compared at a time with AVX2.
const STEP: usize = 96;

thread_local! {
    /// Its address shows where the other thread-locals of the same thread are.
    static ANCHOR: Cell<u8> = const { Cell::new(0) };
}

fn anchor() -> usize {
    ANCHOR.with(|anchor| black_box(anchor.as_ptr()).expose_provenance())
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
    noted: Box<[Cell<u8>]>,
    is_wide: bool,
}

impl ThreadLocals {
    pub(super) fn new() -> Self {
        // `println!` would otherwise set this one at its first use.
        black_box(std::thread::current().id());
        let (before, size) = *BLOCK;
        Self {
            start: anchor() - before,
            noted: vec![Cell::new(0); size].into(),
            is_wide: size >= STEP && is_x86_feature_detected!("avx2"),
        }
    }

    pub(super) fn note(&self) {
        // SAFETY: the block lasts as long as its thread, which is the one that runs the launch's block.
        unsafe { copy(self.start, self.noted.as_ptr().expose_provenance(), self.noted.len()) };
    }

    /// Whether any has changed since the last call of [`note`](Self::note).
    #[inline(always)]
    pub(super) fn have_changed(&self) -> bool {
        if !self.is_wide {
            return self.differ();
        }
        let differ: u8;
        // SAFETY: as in `note`, and the CPU has AVX2. The steps go down from the end, and the last one starts at zero.
        unsafe {
            asm!(
                "vpxor xmm0, xmm0, xmm0", "xor eax, eax",
                "2:", "sub rdx, {step}", "cmovb rdx, rax",
                ".irp part, 0, 32, 64",
                r"vmovdqu ymm1, [rdi + rdx + \part]", r"vpxor ymm1, ymm1, [rsi + rdx + \part]", "vpor ymm0, ymm0, ymm1",
                ".endr",
                "ja 2b", "vptest ymm0, ymm0", "setnz al", "vzeroupper",
                step = const STEP, in("rdi") self.start, in("rsi") self.noted.as_ptr(), in("rdx") self.noted.len(),
                lateout("al") differ, clobber_abi("C"), options(nostack, readonly),
            );
        }
        differ != 0
    }

    /// Some bytes may be uninitialised, so the compiler must not know that this calls `memcmp`.
    #[cold]
    fn differ(&self) -> bool {
        let compare: unsafe extern "C" fn(*const c_void, *const c_void, usize) -> c_int =
            black_box(libc::memcmp);
        // SAFETY: as in `note`.
        unsafe {
            compare(
                std::ptr::with_exposed_provenance(self.start),
                self.noted.as_ptr().cast(),
                self.noted.len(),
            ) != 0
        }
    }
}
