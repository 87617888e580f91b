//! An NVIDIA GPU. `cuport-build` finishes the PTX: it acts on the comments that start with
//! `cuport`, and declares the shared variables.

mod lanes;
mod maths;
mod memory;
mod prelude;
mod report;

use core::arch::asm;
use core::mem::MaybeUninit;
use core::panic::Location;

pub(crate) use self::lanes::Handle;
pub(crate) use self::memory::{GlobalMemory, SharedMemory};
pub(crate) use self::memory::{prefetch, read_once, read_only};
use crate::AtomicInteger;

/// For the macros.
pub(crate) mod exported {
    pub use super::lanes::{enter, shared_at, slice_of};
    pub use super::prelude::{Box, Vec, prelude};
    pub use super::report::{panic_with, print};
}

/// Gives the instructions that follow the line of the user's call. LLVM's own line for them is one
/// in this crate, as it does not say in PTX where a function was inlined.
#[inline(always)]
#[track_caller]
pub(crate) fn here() {
    // SAFETY: it is a comment.
    unsafe { asm!("// cuport at {}", in(reg64) Location::caller(), options(nomem, nostack)) };
}

/// Ends this thread if another has panicked, which this one may be waiting for. It looks for 2 µs
/// in every 500, so that the threads which wait in a healthy launch do not crowd one cache line.
#[inline(always)]
pub(crate) fn poll() {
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
pub(crate) fn fence() {
    // SAFETY: it only orders accesses.
    unsafe { asm!("fence.sc.gpu;", options(nomem, nostack)) };
}

#[inline(always)]
pub(crate) fn fence_block() {
    // SAFETY: it only orders accesses.
    unsafe { asm!("fence.sc.cta;", options(nomem, nostack)) };
}

/// `number`, in such a way that LLVM does not know it.
#[inline(always)]
pub(crate) fn opaque<T: AtomicInteger>(number: T) -> T {
    let (mut narrow, mut wide) = (number.cuport_word() as u32, number.cuport_word());
    // SAFETY: it copies a register to itself.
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

/// Keeps the driver's compiler from unrolling the loop that this is in.
#[inline(always)]
pub(crate) fn stay_rolled() {
    // SAFETY: it is no instruction.
    unsafe { asm!(".pragma \"nounroll\";", options(nomem, nostack)) };
}

#[inline(always)]
pub(crate) fn freeze(word: MaybeUninit<u32>) -> u32 {
    let copy;
    // SAFETY: it copies a register.
    unsafe { asm!("mov.b32 {}, {};", out(reg32) copy, in(reg32) word, options(nomem, nostack)) };
    copy
}
