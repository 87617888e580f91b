//! The machine's operations on the CPU. `cuport-device` runs the threads, and implements
//! [`Block`](exported::Block) to give them barriers and shared memory.

mod lanes;
mod memory;
mod tasks;

use core::mem::MaybeUninit;
use core::sync::atomic::{self, AtomicPtr, Ordering};
use core::{mem, ptr};

use libm::Libm;

pub(crate) use self::lanes::{Handle, Scanned};
pub(crate) use self::memory::{
    AnyMemory, AnyMemory as GlobalMemory, OwnMemory, OwnMemory as SharedMemory, initialise,
};
use super::Native;

/// For the macros and for `cuport-device`.
pub(crate) mod exported {
    pub use std::boxed::Box;
    pub use std::vec::Vec;

    pub use super::lanes::{Block, Exchanged, Threads, shared, slice_of};
    pub use super::poll_with;
    pub use super::tasks::{Tasks, barrier};
}

/// What one shuffle moves. Each is a switch between stacks.
pub(crate) type Word = u64;

static POLL: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

/// Sets the function that is called at each poll: an access with which a thread may be waiting for
/// another, such as `load_relaxed`. It gets the address, or else zero. `cuport-device` uses it to let other threads run.
pub fn poll_with(function: fn(usize)) {
    POLL.store(function as *mut (), Ordering::Relaxed);
}

#[inline]
pub(crate) fn poll(address: usize) {
    // SAFETY: `POLL` holds either null or a `fn(usize)`.
    let function: Option<fn(usize)> = unsafe { mem::transmute(POLL.load(Ordering::Relaxed)) };
    function.inspect(|function| function(address));
}

#[inline(always)]
pub(crate) fn here() {}

#[inline]
pub(crate) fn clock() -> u64 {
    // A thread that waits for the clock may be holding up others.
    poll(0);
    // SAFETY: every x86-64 processor has this counter.
    unsafe { core::arch::x86_64::_rdtsc() }
}

#[inline]
pub(crate) fn multiprocessor() -> u32 {
    0
}

#[inline]
pub(crate) fn fence() {
    atomic::fence(Ordering::SeqCst);
}

/// Does nothing: a block's threads take turns on one core, so they see each other's accesses in order.
#[inline(always)]
pub(crate) fn fence_block() {}

#[inline(always)]
pub(crate) fn opaque<T>(number: T) -> T {
    number
}

/// Code for a constant is as good as any on the CPU.
#[inline(always)]
pub(crate) fn is_constant(_: u64) -> bool {
    true
}

/// Does nothing on the CPU.
#[inline(always)]
pub fn stay_rolled() {}

/// Turns a word that may hold uninitialised padding into an initialised one, with arbitrary bits there.
#[inline(always)]
pub(crate) fn freeze(word: MaybeUninit<Word>) -> Word {
    let copy;
    // SAFETY: the assembly is only a comment.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) word => copy, options(nomem, nostack, preserves_flags))
    };
    copy
}

#[inline(always)]
pub(crate) fn read_only<T: Copy>(value: &T) -> T {
    *value
}

pub(crate) use read_only as read_once;

#[inline(always)]
pub(crate) fn prefetch<T>(_: &T) {}

macro_rules! exact {
    ($($type:ty),*) => {$(
        impl Native for $type {
            #[inline]
            fn native_sqrt(self) -> Self {
                <$type>::sqrt(self)
            }

            #[inline]
            fn native_fma(self, factor: Self, term: Self) -> Self {
                <$type>::mul_add(self, factor, term)
            }

            #[inline]
            fn native_floor(self) -> Self {
                Libm::<Self>::floor(self)
            }

            #[inline]
            fn native_rint(self) -> Self {
                Libm::<Self>::rint(self)
            }

            #[inline]
            fn native_exp(self) -> Self {
                Libm::<Self>::exp(self)
            }

            #[inline]
            fn native_ln(self) -> Self {
                Libm::<Self>::log(self)
            }

            #[inline]
            fn native_sine(self, quarters: u32) -> Self {
                if quarters == 0 { Libm::<Self>::sin(self) } else { Libm::<Self>::cos(self) }
            }

            #[inline]
            fn normal_exp2(self) -> Self {
                Libm::<Self>::exp2(self)
            }
        }
    )*};
}

exact!(f32, f64);
