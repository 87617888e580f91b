//! The machine's operations on an NVIDIA GPU. Some of them emit PTX comments that start with `cuport`.
//! `cuport-build` finishes the PTX: it acts on those comments, and declares the shared variables.

mod lanes;
mod maths;
mod memory;
mod own;
mod prelude;
mod report;

use core::arch::asm;
use core::mem::MaybeUninit;
use core::panic::Location;

pub(crate) use self::lanes::{Handle, Scanned};
pub(crate) use self::memory::{GlobalMemory, SharedMemory};
pub(crate) use self::memory::{prefetch, read_once, read_only};
pub(crate) use self::own::{AnyMemory, OwnMemory, initialise};
use crate::AtomicInteger;

/// For the macros.
pub(crate) mod exported {
    pub use super::lanes::{enter, shared_at, slice_of};
    pub use super::prelude::{Box, Vec, prelude};
    pub use super::report::{panic_with, print};
}

/// Emits a marker from which `cuport-build` gives the following instructions the source line of the
/// user's call. LLVM alone would give them a line in this crate, because its PTX does not say where
/// a function was inlined.
#[inline(always)]
#[track_caller]
pub(crate) fn here() {
    // SAFETY: the assembly is only a comment.
    unsafe { asm!("// cuport at {}", in(reg64) Location::caller(), options(nomem, nostack)) };
}

/// Ends this thread if another thread has panicked, since this thread may be waiting for that one.
/// The panic flag is read for only about 2 µs in every 500 µs, so that the waiting threads of a
/// healthy launch do not all compete for its cache line.
#[inline(always)]
pub(crate) fn poll(_: usize) {
    // SAFETY: a thread may end at any point, since nothing depends on what it would have done.
    unsafe {
        asm!(
            "{{ .reg .b32 word; .reg .pred holds;",
            "mov.u32 word, %clock; and.b32 word, word, 0xff000; setp.eq.u32 holds, word, 0;",
            "mov.u32 word, 0; @holds ld.relaxed.gpu.global.u32 word, [cuport_state];",
            "setp.ne.u32 holds, word, 0; @holds exit; }}",
            options(nomem, nostack)
        );
    }
}

#[inline(always)]
pub(crate) fn clock() -> u64 {
    let cycles;
    // SAFETY: the assembly only reads a register.
    unsafe { asm!("mov.u64 {}, %clock64;", out(reg64) cycles, options(nomem, nostack)) };
    cycles
}

#[inline(always)]
pub(crate) fn multiprocessor() -> u32 {
    let number;
    // SAFETY: the assembly only reads a register.
    unsafe { asm!("mov.u32 {}, %smid;", out(reg32) number, options(nomem, nostack)) };
    number
}

#[inline(always)]
pub(crate) fn fence() {
    // SAFETY: a fence only orders accesses.
    unsafe { asm!("fence.sc.gpu;", options(nomem, nostack)) };
}

#[inline(always)]
pub(crate) fn fence_block() {
    // SAFETY: a fence only orders accesses.
    unsafe { asm!("fence.sc.cta;", options(nomem, nostack)) };
}

/// Returns `number` unchanged, but hides its value from LLVM's optimiser.
#[inline(always)]
pub(crate) fn opaque<T: AtomicInteger>(number: T) -> T {
    let (mut narrow, mut wide) = (number.cuport_word() as u32, number.cuport_word());
    // SAFETY: the assembly only copies a register to itself.
    unsafe {
        if const { size_of::<T>() == 4 } {
            asm!("mov.b32 {0}, {0};", inout(reg32) narrow, options(pure, nomem, nostack));
            wide = narrow.into();
        } else {
            asm!("mov.b64 {0}, {0};", inout(reg64) wide, options(pure, nomem, nostack));
        }
    }
    T::of_word(wide)
}

/// Whether LLVM knows `number` once it has inlined the caller.
#[inline(always)]
pub(crate) fn is_constant(number: u64) -> bool {
    unsafe extern "unadjusted" {
        #[link_name = "llvm.is.constant.i64"]
        safe fn is_known(number: u64) -> bool;
    }
    is_known(number)
}

/// Keeps the driver's compiler from unrolling the loop that this is in.
#[inline(always)]
pub fn stay_rolled() {
    // SAFETY: the assembly is only a pragma, not an instruction.
    unsafe { asm!(".pragma \"nounroll\";", options(nomem, nostack)) };
}

/// What one shuffle moves.
pub(crate) type Word = u32;

/// Turns a word that may hold uninitialised padding into an initialised one, with arbitrary bits there.
#[inline(always)]
pub(crate) fn freeze(word: MaybeUninit<u32>) -> u32 {
    let copy;
    // SAFETY: the assembly only copies a register.
    unsafe { asm!("mov.b32 {}, {};", out(reg32) copy, in(reg32) word, options(nomem, nostack)) };
    copy
}
