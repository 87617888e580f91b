//! Chooses at run time between code for any x86-64 CPU and code for one with AVX2.
//!
//! The emulator executes a warp as vectors, and needs a fused multiply-add to be fast. Code that is
//! handed to this module is compiled twice. Both forms give the same results.
#![allow(unsafe_code)] // Calling a function that needs AVX2 is unsafe.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::registers::{Compute, Mask, Registers, each_warp};

/// If this environment variable is set, the emulator runs as on a CPU without AVX2.
const PLAIN_VARIABLE: &str = "CUPORT_NO_AVX2";

/// True only if the CPU has all the features that the `wide` functions enable.
static IS_WIDE: AtomicBool = AtomicBool::new(false);

/// Detects the CPU's features. Until this is called, the code without AVX2 runs.
pub(crate) fn detect() {
    let is_wide = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt");
    IS_WIDE.store(is_wide && std::env::var_os(PLAIN_VARIABLE).is_none(), Relaxed);
}

/// Calls `work`, with AVX2 if the CPU has it. `work` must be `#[inline(always)]`, so that it is
/// compiled into both wrappers. The `vectorised!` macro adds that attribute.
#[inline(always)]
pub(crate) fn run<R>(work: impl FnOnce() -> R) -> R {
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    #[inline(never)]
    fn wide<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    #[cold]
    #[inline(never)]
    fn plain<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    // SAFETY: `detect` has found the features that `wide` enables.
    if IS_WIDE.load(Relaxed) { unsafe { wide(work) } } else { plain(work) }
}

/// Wraps `compute` in a `Step`. `compute` must be `#[inline(always)]`. The choice between AVX2 and
/// plain code is made here, once, and not each time the step runs.
pub(crate) fn boxed(compute: impl Fn(&mut Registers, Mask) + Send + Sync + 'static) -> Compute {
    // A closure inherits the target features of the function around it, so the
    // closure below is what gets `compute` compiled with AVX2.
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    fn wide(compute: impl Fn(&mut Registers, Mask) + Send + Sync + 'static) -> Compute {
        Compute::of(Box::new(move |warps, masks| each_warp(warps, masks, &compute)))
    }
    // SAFETY: `detect` has found the features that `wide` enables.
    if IS_WIDE.load(Relaxed) { unsafe { wide(compute) } } else { Compute::new(compute) }
}

/// Evaluates a block in a function of its own, with AVX2 where the CPU has it.
macro_rules! vectorised {
    ($block:block) => {
        $crate::vectors::run(
            #[inline(always)]
            move || $block,
        )
    };
}

pub(crate) use vectorised;
